// Gives each of a fixed set of keys a slot of its own, so that a look-up has no loop or branch.
//
// Keys fall into small buckets, and each bucket has a "pilot" that steers all its keys to free
// slots (Pibiri and Trani's PTHash, 2021). Other keys land anywhere: compare what the slot holds.
// But a small filter in the bucket sends most of them to slot 0, which spares a wait for memory.
#pragma once

#include <optional>
#include <vector>

#include "base/hash.h"

namespace toksmith {

class PerfectHash {
 public:
  struct Pilot {
    u16 steer, filter;
  };

  PerfectHash(std::span<const Pilot> pilots, size_t slots)
      : pilots_(pilots.data()),
        buckets_(static_cast<u32>(pilots.size())),
        slots_(static_cast<u32>(slots)) {}

  static size_t slots_for(size_t keys) { return keys + keys / 4 + 16; }

  // The pilots for `slots_for(hashes.size())` slots. It fails only on hashes that are equal or
  // crowd one bucket, and the caller then tries another seed.
  static std::optional<std::vector<Pilot>> find_pilots(std::span<const u64> hashes);

  TOKSMITH_INLINE u32 slot(u64 hash) const { return slot(hash, load<u32>(pilot(bucket(hash)))); }

  // Its steps, for a caller with many hashes. The last takes the pilot's bytes as one number.
  TOKSMITH_INLINE u32 bucket(u64 hash) const { return static_cast<u32>(scale(hash, buckets_)); }
  TOKSMITH_INLINE const Pilot* pilot(u32 bucket) const { return pilots_ + bucket; }
  TOKSMITH_INLINE u32 slot(u64 hash, u32 pilot) const {
    const u32 slot = static_cast<u32>(steer(hash, pilot & 0xFFFF, slots_));
    return slot & -u32{(~pilot >> 16 & mark(hash)) == 0};
  }

 private:
  TOKSMITH_INLINE static u32 mark(u64 hash) {
    return 1u << (static_cast<u32>(hash >> 32) & 15) | 1u << (static_cast<u32>(hash >> 36) & 15);
  }
  TOKSMITH_INLINE static size_t scale(u64 hash, u64 size) { return (hash >> 32) * size >> 32; }

  TOKSMITH_INLINE static size_t steer(u64 hash, u64 pilot, u64 slots) {
    return scale((hash ^ pilot * kSpread) * kScatter, slots);
  }

  const Pilot* pilots_;
  u32 buckets_, slots_;
};

}  // namespace toksmith
