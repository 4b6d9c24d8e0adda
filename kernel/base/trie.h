// Finds the keys that a text starts with, in one step a byte: a double-array trie (Aoe, 1989).
#pragma once

#include <vector>

#include "base/buffer.h"

namespace toksmith {

class PieceList;

class Trie {
 public:
  // The child of a node for a byte is at `base + byte`, if that node names it as its parent.
  struct Node {
    u32 base = 0, parent = kNoId;
    Id value = kNoId;
  };

  struct Match {
    Id value = kNoId;  // the key's index; kNoId if there was none
    size_t size = 0;
  };

  // Empty keys are left out. Of equal keys, the first counts.
  static Buffer<Node> compile(const PieceList& keys);

  explicit Trie(std::span<const Node> nodes) : nodes_(nodes.data()) {}

  // Calls `found(Match)` for each key that starts `text`, the shortest first.
  template <class Found>
  TOKSMITH_INLINE void prefixes(Bytes text, Found found) const {
    u32 node = 0;
    for (size_t at = 0; at < text.size();) {
      const u32 child = nodes_[node].base + text[at++];
      if (nodes_[child].parent != node) return;
      node = child;
      if (nodes_[node].value != kNoId) found(Match{nodes_[node].value, at});
    }
  }

  Match longest(Bytes text) const {
    Match best;
    prefixes(text, [&](Match match) { best = match; });
    return best;
  }

  Id find(Bytes key) const {
    const Match match = longest(key);
    return match.size == key.size() ? match.value : kNoId;
  }

  // Appends the key that leads to a node.
  void spell(u32 node, Buffer<u8>& out) const {
    const size_t start = out.size();
    for (; node != 0; node = nodes_[node].parent)
      out.push_back(static_cast<u8>(node - nodes_[nodes_[node].parent].base));
    std::reverse(out.begin() + start, out.end());
  }

  // The root is the first.
  const Node* nodes() const { return nodes_; }

 private:
  const Node* nodes_;
};

}  // namespace toksmith
