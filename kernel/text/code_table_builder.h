// Builds the tables of a `CodeTable`.
#pragma once

#include <array>
#include <vector>

#include "base/bits.h"

namespace toksmith {

class CodeTableBuilder {
 public:
  static constexpr size_t kCodes = 0x110000;

  explicit CodeTableBuilder(u8 fill);

  u8 get(size_t code) const { return blocks_[index_[code / kBlock]][code % kBlock]; }

  // Each byte in the range keeps the bits of `kept`, and gets those of `added`.
  void change(Range codes, u8 kept, u8 added);

  struct Tables {
    std::vector<u16> index;
    std::vector<u8> blocks;
  };
  Tables tables() const;

 private:
  static constexpr size_t kBlock = 64;
  using Block = std::array<u8, kBlock>;

  // The first 256 blocks each hold one value throughout, and are shared. Any other has one user.
  std::vector<Block> blocks_ = std::vector<Block>(256);
  std::vector<u16> index_;
};

}  // namespace toksmith
