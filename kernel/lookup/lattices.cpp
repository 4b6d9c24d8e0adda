#include "lookup/lattices.h"

#include <limits>

#include "text/utf8.h"

namespace toksmith {
namespace {

constexpr u8 kEndOfWord = 0xFF;  // no piece has it
constexpr double kUnreached = -std::numeric_limits<double>::infinity();

bool starts_character(u8 byte) { return !is_continuation(byte) & (byte != kEndOfWord); }
u32 character_size(u8 lead) { return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0); }

}  // namespace

bool Lattices::solve(std::span<const WordTask> words) {
  size_ = 0;
  for (const WordTask& task : words) {
    *std::ranges::copy(task.word, text_ + size_).out = kEndOfWord;
    places_[size_] = {0, kUnreached, 0};
    size_ += task.word.size() + 1;
  }
  size_t count = 0;
  for (u16 at = 0; at < size_; ++at) {
    starts_[count] = at;
    count += starts_character(text_[at]);
  }
  characters_ = {starts_, count};
  if (!find_edges()) return false;
  sort_edges();
  for (u32 i = 0; i < edge_count_; ++i) {
    const Edge edge = edges_[i];
    const double score =
        places_[edge.start].best + *(edge.id == kNoId ? &unknown_score_ : &scores_[edge.id]);
    Place& place = places_[edge.end];
    place.edge ^= (place.edge ^ i) & -u32{score > place.best};
    place.second = std::max(place.second, std::min(place.best, score));
    place.best = std::max(place.best, score);
  }
  return true;
}

// A search through the trie starts at each character, and a round takes all of them one byte on.
bool Lattices::find_edges() {
  struct Search {
    u32 node;
    u16 start, end;
  } searches[kMostBytes];
  size_t active = 0;
  for (const u16 at : characters_) searches[active++] = {0, at, at};
  const Trie::Node* const nodes = pieces_.nodes();
  size_t found = 0;
  while (active > 0) {
    for (const Search search : std::span(searches, std::exchange(active, 0))) {
      const u32 child = nodes[search.node].base + text_[search.end];
      const u16 end = search.end + 1;
      const Trie::Node node = nodes[child];
      searches[active] = {child, search.start, end};
      found_[found] = {node.value, search.start, end};
      active += node.parent == search.node;
      found += (node.parent == search.node) & (node.value != kNoId);
    }
    if (found > kMostEdges) return false;
  }
  edge_count_ = found;
  return true;
}

// By their starts, with a counting sort. A character that is no piece gets its edge here, and each
// gets the place at its end.
void Lattices::sort_edges() {
  u16 counts[kMostBytes];
  bool is_piece[kMostBytes];
  std::fill_n(counts, size_, 0);
  std::fill_n(is_piece, size_, false);
  size_t count = edge_count_;
  for (const Edge edge : std::span(found_, count)) {
    prefetch(&scores_[edge.id]);
    ++counts[edge.start];
    is_piece[edge.start] |= edge.end == edge.start + character_size(text_[edge.start]);
  }
  u16 total = 0;
  for (const u16 at : characters_) {
    const auto end = static_cast<u16>(at + character_size(text_[at]));
    places_[end] = {kUnreached, kUnreached, 0};
    found_[count] = {kNoId, at, end};
    count += !is_piece[at];
    total += std::exchange(counts[at], total) + !is_piece[at];
  }
  for (const Edge edge : std::span(found_, count)) edges_[counts[edge.start]++] = edge;
  edge_count_ = count;
}

// Any other path joins this one for the last time somewhere, and is second there at best.
Lattices::Path Lattices::best_path(Range word) {
  Edge* const end = found_ + kMostBytes;
  Edge* first = end;
  double margin = -kUnreached;
  for (size_t at = word.end; at > word.start; at = first->start) {
    *--first = edges_[places_[at].edge];
    margin = std::min(margin, places_[at].best - places_[at].second);
  }
  return {{first, end}, margin};
}

}  // namespace toksmith
