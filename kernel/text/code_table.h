// One byte for each code point, kept as an index into the distinct blocks of 64.
#pragma once

#include "base/image.h"

namespace toksmith {

class CodeTable {
 public:
  CodeTable(const Image& image, const std::string& name)
      : index_(image.table<u16>(name + ".index").data()),
        blocks_(image.table<u8>(name + ".blocks").data()) {}

  TOKSMITH_INLINE u8 operator[](char32_t code) const {
    return blocks_[size_t{index_[code / 64]} * 64 + code % 64];
  }

 private:
  const u16* index_;
  const u8* blocks_;
};

}  // namespace toksmith
