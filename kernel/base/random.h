// Random numbers that are the same for a seed on every platform: Vigna's SplitMix64.
#pragma once

#include "base/hash.h"

namespace toksmith {

class Random {
 public:
  explicit Random(u64 seed) : state_(seed) {}

  // Uniform, from 0 up to but not including 1.
  double next() {
    u64 x = state_ += kSpread;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return static_cast<double>((x ^ x >> 31) >> 11) * 0x1p-53;
  }

 private:
  u64 state_;
};

}  // namespace toksmith
