// The places where a reader would cut a text.
#pragma once

#include "fit/outline.h"

namespace toksmith::fit {

class Breaks {
 public:
  explicit Breaks(const Characters& text) : text_(text), outline_(text_) {}

  const Characters& text() const { return text_; }
  const std::vector<Range>& code_blocks() const { return outline_.code_blocks; }

  // The last break of this rank or a better one, up to the range's end, that leaves more than
  // spaces before it. It lies between graphemes. With none, the range's start.
  size_t last(Rank rank, Range range) const;

  // Where the first such break in the range starts. With none, the range's end.
  size_t first(Rank rank, Range range) const;

 private:
  struct Break {
    Rank rank;
    Range gap;  // a cut can go anywhere in it
  };

  size_t last_between_lines(Rank rank, Range range) const;
  Break break_at(size_t sign, size_t limit) const;

  const Characters text_;
  const Outline outline_;
};

}  // namespace toksmith::fit
