// Needs VBMI2, so the older processors that slow down under AVX-512 keep to AVX2.
#include "simd/backend.h"

#ifdef TOKSMITH_X86

#include <immintrin.h>

#include "simd/target.h"

TOKSMITH_TARGET(
    "avx2,bmi,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")

namespace toksmith {
namespace {

// See portable.cpp for what each method means.
class Block {
 public:
  explicit Block(const u8* bytes) : bytes_(_mm512_loadu_si512(bytes)) {}

  static Block first(const u8* bytes, size_t count) {
    return Block(_mm512_maskz_loadu_epi8(low_bits(count), bytes));
  }

  u64 equal(u8 value) const { return _mm512_cmpeq_epi8_mask(bytes_, all(value)); }

  u64 between(u8 first, u8 last) const {
    return _mm512_cmple_epu8_mask(_mm512_sub_epi8(bytes_, all(first)), all(last - first));
  }

  u64 has(u8 bit) const { return _mm512_test_epi8_mask(bytes_, all(bit)); }

  Block translated(const u8* table) const {
    return Block(_mm512_mask2_permutex2var_epi8(Block(table).bytes_, bytes_, ~has(0x80),
                                                Block(table + 64).bytes_));
  }

  void store(u8* out) const { _mm512_storeu_si512(out, bytes_); }

 private:
  explicit Block(__m512i bytes) : bytes_(bytes) {}

  static __m512i all(int value) { return _mm512_set1_epi8(static_cast<char>(value)); }

  __m512i bytes_;
};

// Writes 16 bytes as 32-bit numbers.
void write_widened(const u8* bytes, __m512i base, u32* out) {
  const __m128i narrow = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  _mm512_storeu_si512(out, _mm512_add_epi32(base, _mm512_maskz_cvtepu8_epi32(0xFFFF, narrow)));
}

u32* write_positions(u64 mask, u32 base, u32* out) {
  const __m512i indexes = _mm512_set_epi64(
      0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
      0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
  alignas(64) u8 packed[64];
  _mm512_store_si512(packed, _mm512_maskz_compress_epi8(mask, indexes));
  const __m512i start = _mm512_set1_epi32(static_cast<int>(base));
  const int count = std::popcount(mask);
  write_widened(packed, start, out);
  write_widened(packed + 16, start, out + 16);
  if (count > 32) {
    write_widened(packed + 32, start, out + 32);
    write_widened(packed + 48, start, out + 48);
  }
  return out + count;
}

u8* write_spelled(const u32* spelled, u8* out) {
  // A character's first byte always counts, and its others have their top bits set.
  const __m512i bytes = _mm512_loadu_si512(spelled);
  const u64 used = _mm512_movepi8_mask(bytes) | 0x1111111111111111;
  _mm512_storeu_si512(out, _mm512_maskz_compress_epi8(used, bytes));
  return out + std::popcount(used);
}

#include "simd/loops.inc"

}  // namespace

const Backend kAvx512 = backend_called("avx512");

}  // namespace toksmith

TOKSMITH_END_TARGET

#endif
