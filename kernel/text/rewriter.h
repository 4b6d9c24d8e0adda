// A step that changes a text: a normalizer, or a part of a splitter.
#pragma once

#include <memory>

#include "base/buffer.h"
#include "base/image.h"
#include "text/alignment.h"

namespace toksmith {

class Rewriter {
 public:
  virtual ~Rewriter() = default;

  // The text is not empty, and `scratch` is. Returns a view of either; if there is an alignment, it
  // gets every change.
  virtual Bytes rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const = 0;

  // The same for the rest of a text, after a place where it starts afresh.
  virtual Bytes resume(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const {
    return rewrite(text, scratch, alignment);
  }

  // Whether the text's two sides of a boundary between characters can be rewritten apart,
  // whatever lies beyond the 8 bytes on each side that there are to read. Safe cuts rest on
  // this, so "no" is never wrong.
  virtual bool starts_afresh(Bytes /*text*/, size_t /*at*/) const { return false; }
};

// Null if the image's kind is not a normalizer's.
std::unique_ptr<Rewriter> make_normalizer(const Image& image);

}  // namespace toksmith
