// The suffixes of a corpus's distinct words, in order, and the substrings that they repeat.
#pragma once

#include <vector>

#include "training/spellings.h"

namespace toksmith {

class SuffixArray {
 public:
  // The suffixes from `first` up to `last` are those that start with it.
  struct Substring {
    u32 first, last, length;
    u64 count;
  };

  // Suffixes are compared by their first `depth` letters only, so repeats cost no more time.
  SuffixArray(const Spellings& words, u32 letter_count, size_t depth, size_t threads,
              const Poll& poll);

  // Where each suffix starts.
  std::span<const u32> places() const { return places_; }

  // `letters` are no more than the depth. The result has no count.
  Substring find(std::span<const u32> letters) const;

  // The `most` substrings that cover the most text, of two letters up to `longest`. One that is
  // always followed by the same letter is left out, in favour of that longer one.
  std::vector<Substring> frequent(size_t most, size_t longest, u64 least_count,
                                  const Poll& poll) const;

 private:
  const Spellings& words_;
  Buffer<u32> places_;
};

}  // namespace toksmith
