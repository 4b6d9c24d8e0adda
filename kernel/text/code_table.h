// One byte for each code point, kept as an index into the distinct blocks of 64.
#pragma once

#include <algorithm>

#include "base/image.h"

namespace toksmith {

class CodeTable {
 public:
  // Nearly all of the ideographs and of the Hangul syllables, in whole blocks.
  static constexpr Range kHan{0x4E00, 0x9F80}, kHangul{0xAC00, 0xD780};

  CodeTable(const Image& image, const std::string& name)
      : index_(image.table<u16>(name + ".index").data()),
        blocks_(image.table<u8>(name + ".blocks").data()),
        is_han_alike_(is_like_han(kHan)),
        is_hangul_alike_(is_like_han(kHangul)) {}

  TOKSMITH_INLINE u8 operator[](char32_t code) const { return at(code / 64, code % 64); }
  TOKSMITH_INLINE u8 at(u32 block, u32 place) const {
    return blocks_[size_t{index_[block]} * 64 + place];
  }

  // The first two blocks are ASCII's.
  const u8* ascii() const { return blocks_; }

  // Most tables have one value for all of `kHan`, and often the same for `kHangul`.
  u8 han() const { return (*this)[kHan.start]; }
  bool is_han_alike() const { return is_han_alike_; }
  bool is_hangul_alike() const { return is_hangul_alike_; }

 private:
  bool is_like_han(Range codes) const {
    const u16 block = index_[kHan.start / 64];
    const std::span<const u16> blocks(index_ + codes.start / 64, codes.size() / 64);
    return std::ranges::count(blocks, block) == std::ssize(blocks) &&
           std::ranges::count(Bytes(blocks_ + 64 * size_t{block}, 64), han()) == 64;
  }

  const u16* index_;
  const u8* blocks_;
  bool is_han_alike_, is_hangul_alike_;
};

}  // namespace toksmith
