// Short words side by side, as the vector loops merge them.
#pragma once

#include "base/perfect_hash.h"

namespace toksmith {

// The rank of each pair of symbols that has one. A slot holds the pair's key above its rank.
struct PairRanks {
  static constexpr u32 kNone = (u32{1} << 21) - 1;

  static u64 key(u32 left, u32 right) { return u64{left} << 21 | right; }
  static u64 hash(u64 key, u64 seed) { return (key ^ seed) * kSpread; }
  static u32 read(u64 key, u64 slot) {
    return static_cast<u32>(std::min<u64>(slot ^ key << 21, kNone));
  }

  size_t slot(u64 key) const { return places.slot(hash(key, seed)); }

  const u64* slots = nullptr;
  PerfectHash places{{}, 0};
  u64 seed = 0;
  const u32* made = nullptr;  // by slot, the symbol that a pair makes; null if that is its rank
};

// Each word has a row of positions, and starts with a symbol at each.
struct Lanes {
  static constexpr u32 kStep = 16;  // a row's width is a multiple of it
  static constexpr u32 kLongest = 256;
  static constexpr u32 kEnd = 2048;  // the position beyond either end of any word
  static constexpr size_t kMostRows = kEnd / kStep, kMostAsked = 2 * kLongest;

  struct Row {
    u16 start, width;
  };

  // An offer is a pair's rank above its position. So a row's least offer is its next merge, and the
  // leftmost among equals.
  static u32 offer(u32 rank, u32 at) { return rank * kEnd + at; }
  static constexpr u32 kNoOffer = PairRanks::kNone * kEnd;

  // The pairs whose offers are still to be looked up, and their positions.
  size_t asked = 0;
  u64 keys[kMostAsked];
  u32 askers[kMostAsked];

  alignas(64) u32 offers[kEnd];
  u32 symbols[kEnd + 1];
  u16 next[kEnd], previous[kEnd + 1];
};

}  // namespace toksmith
