#include "base/trie.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/piece_list.h"

namespace toksmith {
namespace {

// Hands out places. Only the last stretch is searched for holes, which keeps the build linear.
class Placer {
 public:
  explicit Placer(Buffer<Trie::Node>& nodes) : nodes_(nodes) { reach(512); }

  // Takes the first base that puts each of the labels, which are in order, on a free node.
  TOKSMITH_INLINE u32 base_for(std::span<const u8> labels) {
    first_free_ = std::max(first_free_, nodes_.size() - 512);
    for (size_t start = first_free_ - labels[0];; start += 64) {
      u64 fits = ~u64{0};
      for (const u8 label : labels) fits &= free_from(start + label);
      if (!fits) continue;
      const size_t base = start + std::countr_zero(fits);
      if (labels.size() == 1) first_free_ = base + labels[0] + 1;
      reach(base + 256);
      for (const size_t label : labels)
        taken_[(base + label) / 64] |= u64{1} << (base + label) % 64;
      return static_cast<u32>(base);
    }
  }

 private:
  void reach(size_t size) {
    while (nodes_.size() < size) nodes_.push_back({});
    if (taken_.size() < size / 64 + 16) taken_.resize(size / 32 + 16);
  }

  // A bit for each of the 64 nodes from this one on.
  u64 free_from(size_t node) const {
    return ~(taken_[node / 64] >> node % 64 | taken_[node / 64 + 1] << 1 << (63 - node % 64));
  }

  std::vector<u64> taken_;
  Buffer<Trie::Node>& nodes_;
  size_t first_free_ = 256;  // so that no base is negative, and the root is nobody's child
};

struct Key {
  Id index;
  u32 next;  // its byte at the present depth plus one, or 0 if it ends there
};

// A stable sort by `next`. Most nodes have few keys.
void sort_keys(std::span<Key> keys, std::vector<Key>& scratch) {
  if (keys.size() <= 24) {
    for (size_t i = 1; i < keys.size(); ++i) {
      const Key key = keys[i];
      size_t at = i;
      for (; at > 0 && keys[at - 1].next > key.next; --at) keys[at] = keys[at - 1];
      keys[at] = key;
    }
    return;
  }
  std::array<u32, 258> starts{};
  for (const Key key : keys) ++starts[key.next + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  scratch.assign(keys.begin(), keys.end());
  for (const Key key : scratch) keys[starts[key.next]++] = key;
}

}  // namespace

Buffer<Trie::Node> Trie::compile(const PieceList& texts) {
  std::vector<Key> keys, scratch;
  keys.reserve(texts.size());
  for (Id i = 0; i < texts.size(); ++i) {
    if (!texts[i].empty()) keys.push_back({i, 0});
  }

  struct Branch {
    u32 node;
    size_t depth;
    std::span<Key> keys;  // those that pass through the node
  };
  Buffer<Node> nodes;
  nodes.room_for(texts.joined().size() + 1024);
  Placer placer(nodes);
  std::vector<Branch> pending = {{0, 0, keys}};
  std::vector<u8> labels;
  while (!pending.empty()) {
    Branch branch = pending.back();
    pending.pop_back();
    if (branch.keys.size() == 1) {
      const Id index = branch.keys[0].index;
      for (const u8& label : texts[index].subspan(branch.depth)) {
        const u32 base = placer.base_for({&label, 1});
        nodes[branch.node].base = base;
        nodes[base + label].parent = std::exchange(branch.node, base + label);
      }
      nodes[branch.node].value = index;
      continue;
    }
    for (Key& key : branch.keys) {
      const Bytes text = texts[key.index];
      key.next = branch.depth < text.size() ? text[branch.depth] + 1 : 0;
    }
    sort_keys(branch.keys, scratch);

    labels.clear();
    const size_t first_child = pending.size();
    for (auto start = branch.keys.begin(), end = start; start != branch.keys.end(); start = end) {
      while (end != branch.keys.end() && end->next == start->next) ++end;
      if (start->next == 0) {
        nodes[branch.node].value = start->index;
        continue;
      }
      labels.push_back(static_cast<u8>(start->next - 1));
      pending.push_back({labels.back(), branch.depth + 1, {start, end}});
    }
    if (labels.empty()) continue;
    const u32 base = placer.base_for(labels);
    nodes[branch.node].base = base;
    for (Branch& child : std::span(pending).subspan(first_child))
      nodes[child.node += base].parent = branch.node;
  }
  return nodes;
}

}  // namespace toksmith
