// Where the bytes of a rewritten text came from.
#pragma once

#include <algorithm>
#include <vector>

#include "base/bits.h"

namespace toksmith {

// A list of replacements in text order. The bytes between them are unchanged.
class Alignment {
 public:
  void replaced(Range original, Range rewritten) { edits_.push_back({original, rewritten}); }

  // The least range of the original that yields all of `range`, which is not empty.
  Range original(Range range) const {
    return {source_of(range.start).start, source_of(range.end - 1).end};
  }

 private:
  struct Edit {
    Range original, rewritten;
  };

  Range source_of(size_t byte) const {
    const auto next = std::ranges::partition_point(
        edits_, [&](const Edit& edit) { return edit.rewritten.start <= byte; });
    if (next == edits_.begin()) return {byte, byte + 1};
    const Edit& edit = next[-1];
    if (byte < edit.rewritten.end) return edit.original;
    const size_t source = edit.original.end + (byte - edit.rewritten.end);
    return {source, source + 1};
  }

  std::vector<Edit> edits_;
};

}  // namespace toksmith
