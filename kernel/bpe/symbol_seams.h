// Finds seams: places between two symbols that no merge can ever cross. The two sides of a seam
// merge as they would alone, since neither has a pair that the other can change.
//
// Unlike `Seams`, which reads the text, it holds for any model, affixes and dropout included.
//
// Each symbol has a head and a tail, which in a usual vocabulary stand for its first and its last
// character. A merge's product has the head of its left symbol and the tail of its right one, so
// the tail and the head that meet at a place never change. If no merge has those two, it is a seam.
#pragma once

#include "bpe/merges.h"

namespace toksmith {

class SymbolSeams {
 public:
  struct Ends {
    u32 head, tail;
  };

  struct Tables {
    std::vector<Ends> ends;  // by symbol
    std::vector<u8> joined;  // a bit for each hash of a tail and a head; a clash only hides a seam
  };
  static Tables compile(size_t symbols, std::span<const Merge> merges);

  explicit SymbolSeams(const Image& image)
      : ends_(image.table<Ends>("ends").data()), joined_(image.table<u8>("joined")) {}

  TOKSMITH_INLINE bool is_seam(Symbol left, Symbol right) const {
    const size_t bit = hash(ends_[left], ends_[right]) & (8 * joined_.size() - 1);
    return (joined_[bit / 8] >> bit % 8 & 1) == 0;
  }

 private:
  static u32 hash(Ends left, Ends right) {
    return static_cast<u32>((left.tail * kSpread + right.head * kScatter) >> 32);
  }

  const Ends* ends_;
  Bytes joined_;
};

}  // namespace toksmith
