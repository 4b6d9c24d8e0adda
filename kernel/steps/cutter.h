// A step that cuts a text into words.
#pragma once

#include "steps/matcher.h"

namespace toksmith {

class Cutter {
 public:
  virtual ~Cutter() = default;

  // Fills `words`, which is empty, in order. No word is empty.
  virtual void cut(Bytes text, Buffer<Range>& words) const = 0;

  // Whether the text's two sides of a boundary between characters can be cut apart, as whole texts,
  // whatever lies beyond those two characters. Safe cuts rest on this, so "no" is never wrong.
  virtual bool parts_at(Bytes /*text*/, size_t /*at*/) const { return false; }
};

// Null if the image's kind is not a cutter's.
std::unique_ptr<Cutter> make_cutter(const Image& image, const RegexSearch& search);

}  // namespace toksmith
