// Takes what the stages make of a text, in order: added tokens, and words for the model.
#pragma once

#include "simd/backend.h"
#include "text/alignment.h"

namespace toksmith {

class Sink {
 public:
  // A sink with a cache takes words before the pipeline's tail, and may have them cut at seams.
  virtual bool is_cached() const { return false; }
  virtual bool takes_segments() const { return is_cached(); }

  virtual void token(Id id, Bytes text, Range range) = 0;
  virtual void word(Bytes text, Range word) = 0;

  virtual void words(Bytes text, std::span<const Range> words) {
    for (const Range range : words) word(text, range);
  }
  virtual void words(const Words& words) {
    for (size_t i = 0; i < words.size(); ++i) word(words.text, words[i]);
  }

  // Ranges are in the last stage's input. For a sink that keeps them, each stage in turn maps those
  // since a `mark` back to its own input.
  virtual bool keeps_ranges() const { return false; }
  virtual size_t mark() const { return 0; }
  virtual void shift(size_t /*mark*/, size_t /*bytes*/) {}
  virtual void realign(size_t /*mark*/, const Alignment&) {}

 protected:
  ~Sink() = default;
};

}  // namespace toksmith
