// The structure that a text's lines give it: headings, paragraphs and fenced code.
#pragma once

#include <memory>
#include <vector>

#include "fit/characters.h"

namespace toksmith::fit {

// How good a place is for a cut.
enum class Rank : u8 {
  kGrapheme,
  kPunctuation,
  kWord,
  kSentence,
  kLine,
  kStanza,  // a blank line in code or data
  kParagraph,
  kHeading,
};

struct Outline {
  explicit Outline(const Characters& text);

  // For each position and the end. A break between lines runs from the last visible character of
  // one to the start of the other, indentation excluded, and has its rank all along.
  std::unique_ptr<Rank[]> ranks;

  // From the start of an opening fence's line to the end of the closing fence.
  std::vector<Range> code_blocks;
};

}  // namespace toksmith::fit
