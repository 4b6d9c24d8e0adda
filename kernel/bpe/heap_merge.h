// BPE's merge loop for a word of any length, in O(n log n).
//
// It also does BPE-dropout (Provilkov et al., 2020): at each step every pair is skipped with some
// probability, the best of the rest is joined, and merging ends when none is left.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "model/model.h"

namespace toksmith {

// What merging works on. Three of them, or two and a rank, fit in 64 bits.
using Symbol = u32;
inline constexpr Symbol kNoSymbol = (u32{1} << 21) - 1;

// What two adjacent symbols can become. The lowest rank goes first, and the leftmost among equals.
struct Join {
  static constexpr u32 kNever = kNoSymbol;
  u32 rank = kNever;
  Symbol symbol = 0;
};

// A symbol that is left after merging, and how many of the first symbols went into it.
struct Part {
  Symbol symbol;
  u32 size;
  bool operator==(const Part&) const = default;
};

inline bool has_dropout(const Segmenting& how) { return how.random && how.strength > 0; }

class HeapMerger {
 public:
  // `join(left, right)` gives a Join, and `emit` takes each Part in order.
  template <class Symbols, class Joiner, class Emit>
  void merge(const Symbols& symbols, Joiner join, const Segmenting& how, Emit emit) {
    const u32 size = static_cast<u32>(symbols.size());
    const auto offer = [&](u32 at) {
      if (++steps_ == 0) how.poll();
      Node& node = nodes_[at];
      node.join = node.next < size ? join(node.symbol, nodes_[node.next].symbol) : Join{};
      if (node.join.rank != Join::kNever) push(u64{node.join.rank} << 32 | at);
    };
    heap_.clear();
    skipped_.clear();
    nodes_.resize(size);
    for (u32 at = 0; at < size; ++at) nodes_[at] = {symbols[at], at - 1, at + 1, {}};
    for (u32 at = 0; at < size; ++at) offer(at);

    while (!heap_.empty()) {
      if (++steps_ == 0) how.poll();
      const u64 best = pop();
      const u32 at = static_cast<u32>(best);
      Node& node = nodes_[at];
      if (node.join.rank != best >> 32) continue;  // its pair has changed since it was offered
      if (has_dropout(how) && skips(best, how)) continue;

      node.symbol = node.join.symbol;
      nodes_[node.next].join = {};
      node.next = nodes_[node.next].next;
      if (node.next < size) nodes_[node.next].previous = at;
      offer(at);
      if (at > 0) offer(node.previous);
    }
    for (u32 at = 0; at < size; at = nodes_[at].next)
      emit(Part{nodes_[at].symbol, nodes_[at].next - at});
  }

 private:
  static constexpr size_t kMostSkipped = 32;

  struct Node {
    Symbol symbol;
    u32 previous, next;
    Join join;  // with the next symbol
  };

  void push(u64 offer) {
    heap_.push_back(offer);
    std::ranges::push_heap(heap_, std::greater());
  }

  u64 pop() {
    std::ranges::pop_heap(heap_, std::greater());
    const u64 offer = heap_.back();
    heap_.pop_back();
    return offer;
  }

  // A skipped pair is offered again in the next step. After a long streak of skips they are given
  // up instead, or a probability near 1 would take quadratic time.
  bool skips(u64 offer, const Segmenting& how) {
    if (how.random->next() < how.strength) {
      if (skipped_.size() == kMostSkipped) skipped_.clear();
      skipped_.push_back(offer);
      return true;
    }
    for (const u64 earlier : skipped_) push(earlier);
    skipped_.clear();
    return false;
  }

  std::vector<Node> nodes_;
  std::vector<u64> heap_, skipped_;  // rank above position
  u16 steps_ = 0;
};

}  // namespace toksmith
