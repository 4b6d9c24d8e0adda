#include "lookup/lattices.h"

#include <limits>

#include "text/utf8.h"

namespace toksmith {
namespace {

constexpr u8 kEndOfWord = 0xFF;  // no piece has it
constexpr double kUnreached = -std::numeric_limits<double>::infinity();

// Compilers turn a comparison of doubles into a branch.
u32 ones_if_negative(double value) {
  return static_cast<u32>(std::bit_cast<std::int64_t>(value) >> 63);
}

}  // namespace

bool Lattices::add(Word word) {
  if (size_ + word.head.size() + word.rest.size() >= kMostBytes) return false;
  u8* const end = std::ranges::copy(word.rest, std::ranges::copy(word.head, text_ + size_).out).out;
  *end = kEndOfWord;
  size_ = static_cast<size_t>(end + 1 - text_);
  words_[++count_] = static_cast<u16>(size_);
  return true;
}

// Fails if too many pieces occur in the words.
bool Lattices::solve() {
  lay_out();
  if (!find_edges()) return false;
  sort_edges();
  for (u32 i = 0; i < edge_count_; ++i) {
    const Edge edge = edges_[i];
    const double score =
        places_[edge.start].best + *(edge.id == kNoId ? &unknown_score_ : &scores_[edge.id]);
    Place& place = places_[edge.end];
    place.edge ^= (place.edge ^ i) & ones_if_negative(place.best - score);
    place.second = std::max(place.second, std::min(place.best, score));
    place.best = std::max(place.best, score);
  }
  return true;
}

// There is a place at each character and at each word's end.
void Lattices::lay_out() {
  text_[size_] = kEndOfWord;
  size_t count = 0;
  for (u16 at = 0; at < size_; ++at) {
    starts_[count] = at;
    count += !is_continuation(text_[at]);
  }
  characters_ = {starts_, count};
  for (const u16 at : characters_) places_[at] = {kUnreached, kUnreached, 0};
  for (const u16 at : std::span(words_, count_)) places_[at].best = 0;
}

// A search through the trie starts at each character, and a round takes all of them one byte on.
bool Lattices::find_edges() {
  constexpr u32 kOneByte = 1 << 16;
  struct Search {
    u32 node, child;  // which the next byte leads to, if anywhere
    u32 ends;         // as in an Edge, with that byte
  } searches[kMostBytes];
  const Trie::Node* const nodes = pieces_.nodes();
  const double* const scores = scores_.data();
  size_t active = 0, found = 0;
  for (const u32 at : characters_)
    searches[active++] = {0, nodes->base + text_[at], at + (at + 1) * kOneByte};
  while (active > 0) {
    for (const Search search : std::span(searches, std::exchange(active, 0))) {
      const Trie::Node& node = nodes[search.child];
      const u32 is_child = -u32{node.parent == search.node};
      const u32 base = node.base & is_child;  // a leaf's is 0 as well
      const Id id = node.value | ~is_child;
      const u32 is_piece = -u32{id != kNoId};
      const u32 next = base + text_[search.ends / kOneByte];
      prefetch(nodes + next);
      prefetch(nodes + next + 5);  // a node's descendants mostly follow it
      prefetch(scores + (id & is_piece));
      store(found_ + found, id | u64{search.ends} << 32);
      found += id != kNoId;
      searches[active] = {search.child, next, search.ends + kOneByte};
      active += base != 0;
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
Lattices::Path Lattices::best_path(size_t number) {
  const Range word{words_[number], words_[number + 1] - size_t{1}};
  Edge* const end = found_ + kMostBytes;
  Edge* first = end;
  double margin = -kUnreached;
  for (size_t at = word.end; at > word.start; at = first->start) {
    *--first = edges_[places_[at].edge];
    margin = std::min(margin, places_[at].best - places_[at].second);
  }
  return {{first, end}, slice(text_, word), word.start, margin};
}

}  // namespace toksmith
