#include "simd/backend.h"

#ifdef TOKSMITH_ARM

#include <arm_neon.h>

#include "simd/stand_ins.h"

namespace toksmith {
namespace {

// See portable.cpp for what each method means.
class Block {
 public:
  // Vector `k` gets bytes k, k + 4, k + 8 and so on, which makes `gather` short.
  explicit Block(const u8* bytes) : bytes_(vld4q_u8(bytes)) {}

  static Block first(const u8* bytes, size_t count) { return Block(padded(bytes, count).data()); }

  u64 equal(u8 value) const {
    return gather([=](uint8x16_t bytes) { return vceqq_u8(bytes, vdupq_n_u8(value)); });
  }

  u64 between(u8 first, u8 last) const {
    return gather([=](uint8x16_t bytes) {
      return vcleq_u8(vsubq_u8(bytes, vdupq_n_u8(first)),
                      vdupq_n_u8(static_cast<u8>(last - first)));
    });
  }

  u64 has(u8 bit) const {
    return gather([=](uint8x16_t bytes) { return vtstq_u8(bytes, vdupq_n_u8(bit)); });
  }

  Block translated(const u8* table) const {
    const uint8x16x4_t low = vld1q_u8_x4(table), high = vld1q_u8_x4(table + 64);
    Block result = *this;
    for (uint8x16_t& bytes : result.bytes_.val)
      bytes = vqtbx4q_u8(vqtbx4q_u8(bytes, low, bytes), high, vsubq_u8(bytes, vdupq_n_u8(64)));
    return result;
  }

  void store(u8* out) const { vst4q_u8(out, bytes_); }

 private:
  // Shifts bring each lane's four answers into both its halves, and narrowing joins two lanes.
  template <class Test>
  u64 gather(Test test) const {
    const uint8x16_t low = vsriq_n_u8(test(bytes_.val[1]), test(bytes_.val[0]), 1);
    const uint8x16_t high = vsriq_n_u8(test(bytes_.val[3]), test(bytes_.val[2]), 1);
    const uint8x16_t four = vsriq_n_u8(high, low, 2);
    const uint8x16_t twice = vsriq_n_u8(four, four, 4);
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(twice), 4)), 0);
  }

  uint8x16x4_t bytes_;
};

u32* write_positions(u64 mask, u32 base, u32* out) {
  return write_positions_by_table(mask, base, out);
}

#include "simd/loops.inc"

}  // namespace

const Backend kNeon = backend_called("neon");

}  // namespace toksmith

#endif
