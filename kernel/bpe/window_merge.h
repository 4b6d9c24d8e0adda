// BPE's merge loop for a long word, in linear time.
//
// Tokens are the BPE of their joined symbols exactly when each two neighbours are the BPE of
// theirs. (The first merge across a boundary, being the best in the whole, would be the best within
// those two. GitHub's `bpe` crate rests on the same fact.)
//
// So the word is merged a window at a time. Each window starts by redoing the last few tokens. If
// the first of them comes out again, every neighbouring pair is one that BPE produced; if not, the
// window reaches further back. A vocabulary built to make that costly gets one pass over the whole,
// with a heap, in O(n log n).
#pragma once

#include "base/buffer.h"
#include "base/poll.h"

namespace toksmith {

// The most symbols that the quick loops take, and so the usual size of a window.
inline constexpr size_t kShortWord = 64;

// `merge(symbols, out)` appends tokens by the plain rule; `size_of(token)` counts one's symbols.
template <class Unit, class Token, class Merge, class SizeOf>
void merge_in_windows(std::span<const Unit> word, Merge merge, SizeOf size_of, Buffer<Token>& out,
                      const Poll& poll) {
  const size_t first = out.size();
  size_t budget = 8 * word.size() + 4096;
  std::span<const Unit> window;
  Buffer<Token> window_tokens;
  for (size_t done = 0; done < word.size();) {
    poll();
    size_t start = done;
    for (size_t redo = 2;; redo *= 2) {
      Token anchor{};
      for (size_t i = 0; i < redo && out.size() > first; ++i) {
        anchor = out.end()[-1];
        start -= size_of(anchor);
        out.truncate(out.size() - 1);
      }
      const size_t redone = done - start, kept = out.size();
      const size_t size =
          std::min(word.size() - start, redone <= kShortWord / 2 ? kShortWord : 8 * redone);
      if (size > budget) {
        out.truncate(first);
        return merge(word, out);
      }
      budget -= size;
      if (!std::ranges::equal(window, word.subspan(start, size))) {  // a run repeats its window
        window = word.subspan(start, size);
        window_tokens.clear();
        merge(window, window_tokens);
      }
      out.append(window_tokens);
      if (start == 0 || out[kept] == anchor) {
        done = start + size;
        break;
      }
      out.truncate(kept);
    }
  }
}

}  // namespace toksmith
