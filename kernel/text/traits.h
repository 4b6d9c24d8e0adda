// What counts as whitespace, and as part of a word.
#pragma once

#include "text/code_table.h"
#include "text/utf8.h"

namespace toksmith {

class Traits {
 public:
  explicit Traits(const Image& image) : table_(image, "traits") {}

  bool is_whitespace(Character character) const { return table_[character.code] & kWhitespace; }
  bool is_in_word(Character character) const { return table_[character.code] & kWordCharacter; }

  // The end of the whitespace that starts at `at`.
  size_t whitespace_end(Bytes text, size_t at) const {
    while (at < text.size() && is_whitespace(character_at(text, at)))
      at += character_at(text, at).size;
    return at;
  }

  // The start of the whitespace that ends the range.
  size_t whitespace_start(Bytes text, Range range) const {
    while (range.end > range.start && is_whitespace(character_before(text, range.end))) {
      range.end -= character_before(text, range.end).size;
    }
    return range.end;
  }

 private:
  static constexpr u8 kWhitespace = 1, kWordCharacter = 2;

  CodeTable table_;
};

}  // namespace toksmith
