// A step that cuts a text into words.
#pragma once

#include <memory>

#include "base/buffer.h"
#include "base/image.h"

namespace toksmith {

// What a step says of the place between two characters, whatever lies beyond them. Safe cuts rest
// on this, so kUnsafe is never wrong.
enum class Verdict : u8 {
  kUnsafe,
  kNeutral,  // it treats the two sides as it would apart, as whole texts, but a word may span them
  kSafe,     // the same, and none does
};

class Cutter {
 public:
  virtual ~Cutter() = default;

  // Fills `words`, which is empty, in order. No word is empty.
  virtual void cut(Bytes text, Buffer<Range>& words) const = 0;

  virtual Verdict between(char32_t /*left*/, char32_t /*right*/) const { return Verdict::kUnsafe; }
};

// Null if the image's kind is not a cutter's.
std::unique_ptr<Cutter> make_cutter(const Image& image);

}  // namespace toksmith
