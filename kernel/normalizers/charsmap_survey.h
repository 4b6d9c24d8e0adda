// Checks every rule of a charsmap that a text can reach, and finds what `Charsmap` takes shortcuts
// by.
#pragma once

#include <optional>
#include <vector>

#include "base/bits.h"

namespace toksmith {

struct CharsmapSurvey {
  // A bit for each two bytes that are neighbours in some key.
  std::vector<u8> pairs;
  // The characters that are a key, or the second of one. If absent, any character may be.
  std::optional<std::vector<u32>> telltales;
  // The keys of one ASCII character that become a space.
  std::vector<u8> spaces;
};

// `units` is not empty. Throws BadTables with the cause.
CharsmapSurvey survey_charsmap(std::span<const u32> units, Bytes texts);

}  // namespace toksmith
