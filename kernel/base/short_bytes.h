// Up to 15 bytes and their number in 16 bytes, to be compared, hashed or copied in one go.
#pragma once

#include <array>

#include "base/hash.h"

namespace toksmith {

struct ShortBytes {
  static constexpr size_t kMaxSize = 15;

  u64 low, high;  // the bytes, zeros, and in the last byte the size

  bool operator==(const ShortBytes& other) const {
    return ((low ^ other.low) | (high ^ other.high)) == 0;
  }
  size_t size() const { return high >> 56; }

  // Its higher bits are the better ones.
  u64 hash() const { return (low ^ std::rotl(high, 29)) * kSpread; }

  // Reads at least 16 bytes. Of a longer text it keeps the first 8, the last 7 and the size, as far
  // as 127, which is enough to tell most texts apart.
  TOKSMITH_INLINE static ShortBytes read(const u8* padded, size_t size);

  // The same, for a size of at most 15.
  TOKSMITH_INLINE static ShortBytes read_short(const u8* padded, size_t size);

  // The same, for bytes with no padding after them.
  static ShortBytes of(Bytes bytes) {
    u8 padded[128];
    std::memset(padded, 0, 16);
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof padded), padded);
    return read(padded, bytes.size());
  }
};

// The bits to keep, and then those to set, each laid out as a key is.
struct alignas(32) ShortBytesMask {
  u64 low, high, zero, size;
};

inline constexpr auto kShortBytesMasks = [] {
  std::array<ShortBytesMask, 128> masks{};
  for (u64 size = 0; size < masks.size(); ++size) {
    masks[size] = {0, 0, 0, size << 56};
    for (size_t i = 0; i < std::min<u64>(size, 15); ++i)
      (i < 8 ? masks[size].low : masks[size].high) |= u64{0xFF} << i % 8 * 8;
  }
  return masks;
}();

TOKSMITH_INLINE ShortBytes ShortBytes::read(const u8* padded, size_t size) {
  size = std::min(size, kShortBytesMasks.size() - 1);
  const ShortBytesMask& mask = kShortBytesMasks[size];
  const u64 high = load<u64>(padded + std::max(size, kMaxSize) - 7);
  return {load<u64>(padded) & mask.low, (high & mask.high) | mask.size};
}

TOKSMITH_INLINE ShortBytes ShortBytes::read_short(const u8* padded, size_t size) {
  const ShortBytesMask& mask = kShortBytesMasks[size];
  return {load<u64>(padded) & mask.low, (load<u64>(padded + 8) & mask.high) | mask.size};
}

}  // namespace toksmith
