#include "simd/backend.h"

#ifdef TOKSMITH_X86

#include <immintrin.h>

#include "simd/stand_ins.h"
#include "simd/target.h"

TOKSMITH_TARGET("avx2,bmi,bmi2,lzcnt,popcnt")

namespace toksmith {
namespace {

// See portable.cpp for what each method means.
class Block {
 public:
  explicit Block(const u8* bytes)
      : low_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes))),
        high_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + 32))) {}

  static Block first(const u8* bytes, size_t count) { return Block(padded(bytes, count).data()); }

  u64 equal(u8 value) const {
    return gather(_mm256_cmpeq_epi8(low_, all(value)), _mm256_cmpeq_epi8(high_, all(value)));
  }

  // The only comparison is signed, so the range is moved to start at -128.
  u64 between(u8 first, u8 last) const {
    const __m256i move = all(0x80 - first), limit = all(0x80 + last - first + 1);
    return gather(_mm256_cmpgt_epi8(limit, _mm256_add_epi8(low_, move)),
                  _mm256_cmpgt_epi8(limit, _mm256_add_epi8(high_, move)));
  }

  u64 has(u8 bit) const {
    const int shift = std::countl_zero(bit);
    return gather(_mm256_slli_epi16(low_, shift), _mm256_slli_epi16(high_, shift));
  }

  Block translated(const u8* table) const {
    return {translate(low_, table), translate(high_, table)};
  }

  void store(u8* out) const {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), low_);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + 32), high_);
  }

 private:
  Block(__m256i low, __m256i high) : low_(low), high_(high) {}

  // A shuffle reads a row of 16, and gives 0 where an index has its top bit set.
  static __m256i translate(__m256i bytes, const u8* table) {
    __m256i result = _mm256_min_epi8(bytes, all(0));
    for (int row = 0; row < 128; row += 16) {
      const __m128i values = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table + row));
      const __m256i indexes = _mm256_adds_epu8(_mm256_xor_si256(bytes, all(row)), all(0x70));
      result = _mm256_or_si256(result,
                               _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(values), indexes));
    }
    return result;
  }

  static __m256i all(int value) { return _mm256_set1_epi8(static_cast<char>(value)); }

  static u64 gather(__m256i low, __m256i high) {
    return static_cast<u32>(_mm256_movemask_epi8(low)) |
           u64{static_cast<u32>(_mm256_movemask_epi8(high))} << 32;
  }

  __m256i low_, high_;
};

u32* write_positions(u64 mask, u32 base, u32* out) {
  __m256i start = _mm256_set1_epi32(static_cast<int>(base));
  for (int i = 0; i < 8; ++i, mask >>= 8) {
    const auto* row = reinterpret_cast<const __m256i*>(&kBitPositions[mask & 0xFF]);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm256_add_epi32(start, _mm256_loadu_si256(row)));
    out += kBitCounts[mask & 0xFF];
    start = _mm256_add_epi32(start, _mm256_set1_epi32(8));
  }
  return out;
}

#include "simd/loops.inc"

}  // namespace

const Backend kAvx2 = backend_called("avx2");

}  // namespace toksmith

TOKSMITH_END_TARGET

#endif
