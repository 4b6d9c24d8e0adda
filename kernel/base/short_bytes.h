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

  // Reads 16 bytes. If `size` is above 15, only `size()` of the result means anything: it is 16.
  TOKSMITH_INLINE static ShortBytes read(const u8* padded, size_t size);

  // The same, for bytes with no padding after them.
  static ShortBytes of(Bytes bytes) {
    u8 padded[16] = {};
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof padded), padded);
    return read(padded, bytes.size());
  }
};

struct alignas(32) ShortBytesMask {
  u64 low, high, size;
};

inline constexpr auto kShortBytesMasks = [] {
  std::array<ShortBytesMask, 17> masks{};
  for (u64 size = 0; size <= 16; ++size) {
    masks[size].size = size << 56;
    for (size_t i = 0; i < size % 16; ++i)
      (i < 8 ? masks[size].low : masks[size].high) |= u64{0xFF} << i % 8 * 8;
  }
  return masks;
}();

TOKSMITH_INLINE ShortBytes ShortBytes::read(const u8* padded, size_t size) {
  const ShortBytesMask& mask = kShortBytesMasks[std::min<size_t>(size, 16)];
  return {load<u64>(padded) & mask.low, (load<u64>(padded + 8) & mask.high) | mask.size};
}

}  // namespace toksmith
