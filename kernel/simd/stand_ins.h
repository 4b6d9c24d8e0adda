// What stands in for AVX-512's masked loads and compressing stores in the other instruction sets.
#pragma once

#include <array>

#include "base/bits.h"

namespace toksmith {

inline constexpr auto kBitPositions = [] {
  std::array<std::array<u32, 8>, 256> rows{};
  for (u32 byte = 0; byte < 256; ++byte) {
    size_t count = 0;
    for (u32 bit = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) rows[byte][count++] = bit;
    }
  }
  return rows;
}();

inline constexpr auto kBitCounts = [] {
  std::array<u8, 256> counts{};
  for (u32 byte = 0; byte < 256; ++byte) counts[byte] = static_cast<u8>(std::popcount(byte));
  return counts;
}();

// Writes `base + i` for each set bit `i`, and returns the end. It may write 64 items in all.
TOKSMITH_INLINE u32* write_positions_by_table(u64 mask, u32 base, u32* out) {
  for (u32 shift = 0; shift < 64; shift += 8) {
    const u8 byte = static_cast<u8>(mask >> shift);
    u32 row[8];
    for (size_t i = 0; i < 8; ++i) row[i] = base + shift + kBitPositions[byte][i];
    std::memcpy(out, row, sizeof row);
    out += kBitCounts[byte];
  }
  return out;
}

inline std::array<u8, 64> padded(const u8* bytes, size_t count) {
  std::array<u8, 64> block{};
  std::memcpy(block.data(), bytes, count);
  return block;
}

// Joins 16 characters, each of up to three bytes and then their number.
TOKSMITH_INLINE u8* write_spelled(const u32* spelled, u8* out) {
  for (const u32 character : std::span(spelled, 16)) {
    store(out, character);
    out += character >> 24;
  }
  return out;
}

}  // namespace toksmith
