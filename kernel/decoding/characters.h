// UTF-8 to an array of code points, as Python stores a str.
//
// The plain rule is `character_at`, one character after another. That branches on each one's size,
// which in most scripts can't be predicted. Here every byte is read as if a character started at
// it, in loops that compilers vectorize, and the readings of continuation bytes are dropped.
#pragma once

#include <optional>

#include "base/bits.h"

namespace toksmith {

struct CharacterSurvey {
  size_t count;
  char32_t limit;  // the least of 0x7F, 0xFF, 0xFFFF and 0x10FFFF that no character is above
};

// Gives nothing if the text is not UTF-8.
std::optional<CharacterSurvey> survey_characters(Bytes text);

size_t count_line_feeds(Bytes text);

// Writes the characters of a surveyed text, and then a zero. `Unit` must hold its limit.
template <class Unit>
void write_characters(Bytes text, Unit* out);

}  // namespace toksmith
