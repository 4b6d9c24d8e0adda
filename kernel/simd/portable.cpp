// For any processor: eight bytes at a time in ordinary registers.
#include "simd/backend.h"
#include "simd/stand_ins.h"

namespace toksmith {
namespace {

// Each test gives a mask, whose bit `i` is for byte `i`.
class Block {
 public:
  explicit Block(const u8* bytes) { std::memcpy(words_, bytes, sizeof words_); }

  // Fewer than 64 bytes, and then zeros.
  static Block first(const u8* bytes, size_t count) { return Block(padded(bytes, count).data()); }

  u64 equal(u8 value) const {
    return gather([=](u64 word) { return ~any_bit(word ^ value * kOnes); });
  }

  // Both ends are included, and lie on the same side of 0x80.
  u64 between(u8 first, u8 last) const {
    return gather([=](u64 word) {
      const u64 from_first = (word & kLow) + (0x80 - (first & 0x7F)) * kOnes;
      const u64 past_last = (word & kLow) + (0x7F - (last & 0x7F)) * kOnes;
      return from_first & ~past_last & (first & 0x80 ? word : ~word);
    });
  }

  // `bit` is a power of two.
  u64 has(u8 bit) const {
    return gather([=](u64 word) { return word * (0x80 / bit); });
  }

  // Replaces each ASCII byte by a table of 128.
  Block translated(const u8* table) const {
    u8 bytes[64];
    store(bytes);
    for (u8& byte : bytes) byte = byte < 0x80 ? table[byte] : byte;
    return Block(bytes);
  }

  void store(u8* out) const { std::memcpy(out, words_, sizeof words_); }

 private:
  static constexpr u64 kOnes = 0x0101010101010101, kLow = 0x7F * kOnes, kHigh = 0x80 * kOnes;

  static u64 any_bit(u64 word) { return ((word & kLow) + kLow) | word; }

  // A test answers in the top bit of each byte, and a multiplication brings those together.
  template <class Test>
  u64 gather(Test test) const {
    u64 mask = 0;
    for (size_t i = 0; i < 8; ++i)
      mask |= (test(words_[i]) & kHigh) * 0x0002040810204081 >> 56 << 8 * i;
    return mask;
  }

  u64 words_[8];
};

u32* write_positions(u64 mask, u32 base, u32* out) {
  return write_positions_by_table(mask, base, out);
}

#include "simd/loops.inc"

}  // namespace

const Backend kPortable = backend_called("portable");

}  // namespace toksmith
