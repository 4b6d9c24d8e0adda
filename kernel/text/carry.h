// What one part of a text hands to the next across a safe cut: a Unigram model with no
// splitter keeps one sum of scores for a whole text. No other model reads or writes it.
#pragma once

#include <atomic>
#include <limits>

namespace toksmith {

// The sum at a cut. It is not a number until the part before the cut has been encoded.
struct Sum {
  std::atomic<double> value = std::numeric_limits<double>::quiet_NaN();
};

struct Carry {
  const Sum* before = nullptr;  // null at a text's start
  Sum* after = nullptr;         // null if nothing follows
};

}  // namespace toksmith
