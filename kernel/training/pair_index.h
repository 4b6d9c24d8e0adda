// Pairs of neighbouring symbols, each with its count and the positions where it was seen.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/hash.h"

namespace toksmith {

struct Two {
  Id left, right;

  size_t hash() const { return (left * kSpread + right * kScatter) >> 32; }
};

struct Pair {
  Id left, right;
  u64 count = 0;
  // Ascending, from `first` up to `size`. Some may since have lost the pair to another merge.
  std::unique_ptr<u32[]> positions = nullptr;
  u32 first = 0, size = 0;

  u64 key() const { return u64{left} << 32 | right; }

  void drop() { *this = {left, right}; }
};

class PairIndex {
 public:
  static constexpr u32 kNone = ~u32{0};

  u32 size() const { return static_cast<u32>(pairs_.size()); }
  Pair& operator[](u32 number) { return pairs_[number]; }

  u32 find(Two two) const { return slots_[slot_of(two)].number; }

  TOKSMITH_INLINE void fetch(Two two) const { prefetch(&slots_[two.hash() & mask_]); }

  TOKSMITH_INLINE u32 find_or_add(Two two) {
    Slot& slot = slots_[slot_of(two)];
    if (slot.number != kNone) return slot.number;
    slot = {two.left, two.right, size()};
    pairs_.push_back({two.left, two.right});
    if (2 * pairs_.size() > slots_.size()) grow();
    return size() - 1;
  }

 private:
  struct Slot {
    Id left = 0, right = 0;
    u32 number = kNone;
  };

  size_t slot_of(Two two) const {
    for (size_t at = two.hash();; ++at) {
      at &= mask_;
      const Slot& slot = slots_[at];
      if ((slot.left == two.left && slot.right == two.right) || slot.number == kNone) return at;
    }
  }

  void grow() {
    slots_.assign(2 * slots_.size(), {});
    mask_ = slots_.size() - 1;
    for (u32 i = 0; i < size(); ++i)
      slots_[slot_of({pairs_[i].left, pairs_[i].right})] = {pairs_[i].left, pairs_[i].right, i};
  }

  std::vector<Pair> pairs_;
  size_t mask_ = (1 << 16) - 1;
  std::vector<Slot> slots_ = std::vector<Slot>(mask_ + 1);
};

}  // namespace toksmith
