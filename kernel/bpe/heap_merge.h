// BPE's merge loop for a word of any length, in O(n log n).
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "base/bits.h"

namespace toksmith {

// What two adjacent symbols can become. The lowest rank goes first, and the leftmost among equals.
struct Join {
  static constexpr u32 kNever = (u32{1} << 21) - 1;
  u32 rank = kNever, symbol = 0;
};

class HeapMerger {
 public:
  // `join(left, right)` gives a Join. `step()` is called between merges, and may throw.
  template <class Joiner, class Step>
  void merge(std::vector<u32>& symbols, Joiner join, Step step) {
    const u32 size = static_cast<u32>(symbols.size());
    const auto offer = [&](u32 at) {
      Node& node = nodes_[at];
      node.join = node.next < size ? join(symbols[at], symbols[node.next]) : Join{};
      if (node.join.rank == Join::kNever) return;
      heap_.push_back(u64{node.join.rank} << 32 | at);
      std::ranges::push_heap(heap_, std::greater());
    };
    heap_.clear();
    nodes_.resize(size);
    for (u32 at = 0; at < size; ++at) {
      nodes_[at] = {at - 1, at + 1, {}};
      offer(at);
    }
    while (!heap_.empty()) {
      step();
      std::ranges::pop_heap(heap_, std::greater());
      const u32 rank = static_cast<u32>(heap_.back() >> 32), at = static_cast<u32>(heap_.back());
      heap_.pop_back();
      Node& node = nodes_[at];
      if (node.join.rank != rank) continue;  // its pair has changed since it was offered

      symbols[at] = node.join.symbol;
      nodes_[node.next].join = {};
      node.next = nodes_[node.next].next;
      if (node.next < size) nodes_[node.next].previous = at;
      offer(at);
      if (at > 0) offer(node.previous);
    }
    size_t count = 0;
    for (u32 at = 0; at < size; at = nodes_[at].next) symbols[count++] = symbols[at];
    symbols.resize(count);
  }

 private:
  struct Node {
    u32 previous, next;
    Join join;  // with the next symbol
  };

  std::vector<Node> nodes_;
  std::vector<u64> heap_;  // rank above position
};

}  // namespace toksmith
