// One byte for each code point, kept as an index into the distinct blocks of 64.
#pragma once

#include "base/image.h"

namespace toksmith {

class CodeTable {
 public:
  CodeTable(const Image& image, const std::string& name)
      : index_(image.table<u16>(name + ".index").data()),
        blocks_(image.table<u8>(name + ".blocks").data()) {}

  TOKSMITH_INLINE u8 operator[](char32_t code) const { return at(code / 64, code % 64); }
  TOKSMITH_INLINE u8 at(u32 block, u32 place) const {
    return blocks_[size_t{index_[block]} * 64 + place];
  }

  // The first two blocks are ASCII's.
  const u8* ascii() const { return blocks_; }

 private:
  const u16* index_;
  const u8* blocks_;
};

}  // namespace toksmith
