// The places where a reader would cut a text. Each lies between graphemes.
#pragma once

#include "fit/outline.h"

namespace toksmith::fit {

class Breaks {
 public:
  explicit Breaks(const Characters& text) : text_(text), outline_(text_) {}

  const Characters& text() const { return text_; }
  const std::vector<Range>& code_blocks() const { return outline_.code_blocks; }

  // The last break of this rank or a better one, up to the range's end, that leaves more than
  // spaces before it. Or else the range's start, which must lie between graphemes.
  size_t last(Rank rank, Range range) const;

  // The first such break in the range, or else its end.
  size_t first(Rank rank, Range range) const;

 private:
  size_t last_between_lines(Rank rank, Range range) const;
  Rank rank_in_line(size_t at, size_t word_end) const;
  bool ends_sentence(size_t word_end, bool is_spaced) const;

  const Characters text_;
  const Outline outline_;
};

}  // namespace toksmith::fit
