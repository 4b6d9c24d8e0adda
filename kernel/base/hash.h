// Quick hashes. None resists a chosen input, so no user may trust one in place of the bytes.
#pragma once

#include <algorithm>

#include "base/bits.h"

namespace toksmith {

// Odd constants with well-spread bits: 2^64 over the golden ratio, and the fraction of √3.
inline constexpr u64 kSpread = 0x9E3779B97F4A7C15;
inline constexpr u64 kScatter = 0xBB67AE8584CAA73B;

// One-to-one, and every bit of `x` reaches both ends of the result.
TOKSMITH_INLINE u64 mix(u64 x) {
  x *= kSpread;
  return x ^ x >> 32;
}

inline u64 hash_bytes(Bytes data, u64 seed = 0) {
  u64 hash = seed + data.size() * kScatter;
  if (data.size() >= 4 && data.size() < 8)
    return mix(mix(hash) ^ (u64{load<u32>(&data[0])} << 32 | load<u32>(&data[data.size() - 4])));
  if (data.size() < 4) {
    u64 word = 0;
    for (u8 byte : data) word = word << 8 | byte;
    return mix(mix(hash) ^ word);
  }
  for (size_t at = 0; at + 8 < data.size(); at += 8) hash = mix(hash ^ load<u64>(&data[at]));
  return mix(mix(hash) ^ load<u64>(&data[data.size() - 8]));
}

// Tells a damaged file from a whole one at the speed of memory: eight hashes side by side.
inline u64 checksum(Bytes data) {
  u64 lanes[8] = {};
  size_t at = 0;
  for (; at + sizeof lanes <= data.size(); at += sizeof lanes) {
    for (size_t i = 0; i < 8; ++i)
      lanes[i] = mix(lanes[i] + kScatter + load<u64>(&data[at + 8 * i]));
  }
  u64 hash = hash_bytes(data.subspan(at), data.size());
  for (u64 lane : lanes) hash = mix(hash ^ lane);
  return hash;
}

}  // namespace toksmith
