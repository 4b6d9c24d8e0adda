#include "lookup/lattices.h"

#include <limits>

namespace toksmith {
namespace {

constexpr u8 kEndOfWord = 0xFF;  // no piece has it
constexpr double kUnreached = -std::numeric_limits<double>::infinity();

}  // namespace

bool Lattices::solve(std::span<const WordTask> words) {
  lay_out(words);
  if (!find_edges()) return false;
  sort_edges();
  for (u32 i = 0; i < edge_count_; ++i) {
    const Edge edge = edges_[i];
    double score =
        places_[edge.start].best + *(edge.id == kNoId ? &unknown_score_ : &scores_[edge.id]);
    for (size_t more = edge.sums(); --more > 0;) score += unknown_score_;
    Place& place = places_[edge.end];
    place.edge ^= (place.edge ^ i) & -u32{score > place.best};
    place.second = std::max(place.second, std::min(place.best, score));
    place.best = std::max(place.best, score);
  }
  return true;
}

// There is a place at each character and at each word's end, but none between two strangers.
void Lattices::lay_out(std::span<const WordTask> words) {
  size_ = 0;
  for (const WordTask& task : words) {
    *std::ranges::copy(task.word, text_ + size_).out = kEndOfWord;
    size_ += task.word.size() + 1;
  }
  const u8* const kinds = byte_kinds_.data();
  size_t count = 0;
  u32 recent = 0;  // the kinds of the last four bytes
  for (u16 at = 0; at < size_; ++at) {
    const u32 kind = kinds[text_[at]];
    recent = recent << 8 | kind;
    starts_[count] = at;
    count += kind & kStart & ~((kind & recent >> 24) / kStranger);
  }
  characters_ = {starts_, count};
  for (const u16 at : characters_) places_[at] = {kUnreached, kUnreached, 0};
  for (size_t at = 0; const WordTask& task : words)
    places_[std::exchange(at, at + task.word.size() + 1)].best = 0;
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

// By their starts, with a counting sort. A character that is no piece gets its edge here.
void Lattices::sort_edges() {
  u16 counts[kMostBytes];
  std::fill_n(counts, size_, 0);
  u16 shortest[kMostBytes];  // where the first edge from each place ends
  std::fill_n(shortest, size_, 0);
  size_t count = edge_count_;
  for (size_t i = count; i-- > 0;) {
    const Edge edge = found_[i];
    prefetch(&scores_[edge.id]);
    ++counts[edge.start];
    shortest[edge.start] = edge.end;
  }
  u16 total = 0;
  for (size_t i = 0; i + 1 < characters_.size(); ++i) {
    const u16 at = starts_[i], end = starts_[i + 1];
    const bool is_unknown = (shortest[at] != end) & (text_[at] != kEndOfWord);
    found_[count] = {kNoId, at, end};
    count += is_unknown;
    total += std::exchange(counts[at], total) + is_unknown;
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
