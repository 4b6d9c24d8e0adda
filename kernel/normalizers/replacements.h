// A text for each of some thousands of characters, found in constant time.
#pragma once

#include "text/code_table.h"

namespace toksmith {

class Replacements {
 public:
  explicit Replacements(const Image& image)
      : places_(image, "places"),
        earlier_(image.table<u16>("earlier")),
        bounds_(image.table<u32>("bounds")),
        texts_(image.table<u8>("texts")) {}

  // Empty if the character has none.
  Bytes operator[](char32_t code) const {
    const u8 place = places_[code];
    if (place == 0) return {};
    const size_t row = size_t{earlier_[code / 64]} + place;
    return slice(texts_, {bounds_[row - 1], bounds_[row]});
  }

 private:
  CodeTable places_;              // among those of its block of 64 that have a text, from 1
  std::span<const u16> earlier_;  // how many texts the blocks before each one have
  std::span<const u32> bounds_;
  Bytes texts_;
};

}  // namespace toksmith
