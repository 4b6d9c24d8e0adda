// Where the bytes of a rewritten text came from.
#pragma once

#include <algorithm>
#include <vector>

#include "base/bits.h"

namespace toksmith {

// A list of edits in text order. The bytes between them are unchanged.
class Alignment {
 public:
  void replaced(Range original, Range rewritten) {
    edits_.push_back({original, rewritten, original.end});
  }

  // New bytes before the original's position `at`, which count as coming from `source`.
  void inserted(size_t at, Range source, Range rewritten) {
    edits_.push_back({source, rewritten, at});
  }

  // The range of the original from the source of a range's first byte to that of its last.
  Range original(Range range) const {
    const Range first = source_of(range.start), last = source_of(range.end - 1);
    return {std::min(first.start, last.start), std::max(first.end, last.end)};
  }

 private:
  struct Edit {
    Range source, rewritten;
    size_t resumes;  // where the unchanged bytes after it lie in the original
  };

  Range source_of(size_t byte) const {
    const auto next = std::ranges::partition_point(
        edits_, [&](const Edit& edit) { return edit.rewritten.start <= byte; });
    if (next == edits_.begin()) return {byte, byte + 1};
    const Edit& edit = next[-1];
    if (byte < edit.rewritten.end) return edit.source;
    const size_t source = edit.resumes + (byte - edit.rewritten.end);
    return {source, source + 1};
  }

  std::vector<Edit> edits_;
};

}  // namespace toksmith
