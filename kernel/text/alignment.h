// Where the bytes of a rewritten text came from.
//
// Each stage gives tokens ranges in its own input. A rewriter records its replacements here, and
// maps the ranges back when the stages after it are done. New characters take their neighbour's
// range, as in tokenizers.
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

  bool moves_nothing() const { return edits_.empty(); }

  // The range of the original from the source of a range's first byte to that of its last.
  Range original(Range range) const {
    if (!edits_.empty() && range.start >= edits_.back().rewritten.end) {
      const size_t shift = edits_.back().resumes - edits_.back().rewritten.end;
      return {range.start + shift, range.end + shift};
    }
    const Range first = source_of(range.start), last = source_of(range.end - 1);
    return {std::min(first.start, last.start), std::max(first.end, last.end)};
  }

 private:
  struct Edit {
    Range source, rewritten;
    size_t resumes;  // where the unchanged bytes after it lie in the original
  };

  // Tokens are asked for in order, so the edit after a byte is nearly always the last one found or
  // the next. Which of them is a coin toss, as is whether the byte is new, so neither is a branch.
  Range source_of(size_t byte) const {
    const auto has_begun = [&](const Edit& edit) { return edit.rewritten.start <= byte; };
    if (next_ < edits_.size()) next_ += has_begun(edits_[next_]);
    if ((next_ > 0 && !has_begun(edits_[next_ - 1])) ||
        (next_ < edits_.size() && has_begun(edits_[next_]))) [[unlikely]] {
      next_ = static_cast<size_t>(std::ranges::partition_point(edits_, has_begun) - edits_.begin());
    }
    if (next_ == 0) return {byte, byte + 1};
    const Edit& edit = edits_[next_ - 1];
    const size_t unchanged = edit.resumes + (byte - edit.rewritten.end);
    const size_t is_new = -size_t{byte < edit.rewritten.end};
    return {(edit.source.start & is_new) | (unchanged & ~is_new),
            (edit.source.end & is_new) | ((unchanged + 1) & ~is_new)};
  }

  std::vector<Edit> edits_;
  mutable size_t next_ = 0;
};

}  // namespace toksmith
