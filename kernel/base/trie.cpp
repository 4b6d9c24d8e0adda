#include "base/trie.h"

#include <algorithm>

namespace toksmith {
namespace {

// Hands out places. Only the last stretch is searched for holes, which keeps the build linear.
class Placer {
 public:
  explicit Placer(std::vector<Trie::Node>& nodes) : nodes_(nodes) {}

  // A base that puts each of the labels, which are in order, on a free node.
  u32 base_for(std::span<const u8> labels) {
    first_free_ = std::max(first_free_, nodes_.size() - 512);
    while (first_free_ < nodes_.size() && !is_free(first_free_)) ++first_free_;
    for (size_t base = first_free_ - labels[0];; ++base) {
      if (nodes_.size() < base + 256) nodes_.resize(base + 256);
      const auto fits = [&](u8 label) { return is_free(base + label); };
      if (std::ranges::all_of(labels, fits)) return static_cast<u32>(base);
    }
  }

 private:
  bool is_free(size_t node) const { return nodes_[node].parent == kNoId; }

  std::vector<Trie::Node>& nodes_;
  size_t first_free_ = 256;  // so that no base is negative, and the root is nobody's child
};

// The keys that are not empty, sorted, and by index among equals. Their heads settle most
// comparisons.
std::vector<Id> in_order(std::span<const Bytes> keys) {
  std::vector<std::pair<u64, Id>> heads;
  for (Id i = 0; i < keys.size(); ++i) {
    if (!keys[i].empty()) heads.emplace_back(head_of(keys[i]), i);
  }
  std::ranges::stable_sort(heads, [&](const auto& a, const auto& b) {
    return a.first != b.first
               ? a.first < b.first
               : std::ranges::lexicographical_compare(keys[a.second], keys[b.second]);
  });
  std::vector<Id> order;
  for (const auto& [head, i] : heads) order.push_back(i);
  return order;
}

}  // namespace

std::vector<Trie::Node> Trie::compile(std::span<const Bytes> keys) {
  const std::vector<Id> order = in_order(keys);

  struct Branch {
    u32 node;
    size_t depth;
    std::span<const Id> keys;  // those that pass through the node
  };
  std::vector<Node> nodes(512);
  Placer placer(nodes);
  std::vector<Branch> pending = {{0, 0, order}};
  std::vector<u8> labels;
  while (!pending.empty()) {
    const Branch branch = pending.back();
    pending.pop_back();
    const auto goes_on = [&](Id key) { return keys[key].size() > branch.depth; };
    const auto label_of = [&](Id key) { return keys[key][branch.depth]; };
    auto start = std::ranges::find_if(branch.keys, goes_on);
    if (start != branch.keys.begin()) nodes[branch.node].value = branch.keys[0];

    labels.clear();
    const size_t first_child = pending.size();
    while (start != branch.keys.end()) {
      labels.push_back(label_of(*start));
      const auto end =
          std::ranges::upper_bound(start, branch.keys.end(), labels.back(), {}, label_of);
      pending.push_back({labels.back(), branch.depth + 1, {start, end}});
      start = end;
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
