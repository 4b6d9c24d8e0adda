// The distinct words of a corpus and how often each occurs, which is all that a trainer reads.
#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/poll.h"
#include "text/utf8.h"

namespace toksmith {

// Words are UTF-8, spelled as the model's pieces are, and none is empty. Their order depends on
// the corpus alone.
struct WordCounts {
  Buffer<u8> text;
  Buffer<u64> ends, counts;

  size_t size() const { return counts.size(); }
  Bytes word(size_t i) const { return slice(text, {i ? ends[i - 1] : 0, ends[i]}); }

  // Throws unless the three buffers fit together, as those from a file may not.
  void check() const;
};

// A character and its place in a word, which decides the affixes that it takes.
struct Placed {
  static constexpr u32 kContinuing = 1, kLast = 2, kPlaces = 4;

  // Calls `visit(code * kPlaces + place)` for each character.
  static void each_of(Bytes word, auto visit) {
    for (size_t at = 0; at < word.size();) {
      const Character character = character_at(word, at);
      const u32 place = at > 0 ? kContinuing : 0;
      at += character.size;
      visit(character.code * kPlaces + place + (at == word.size() ? kLast : 0));
    }
  }
};

// How often each placed character occurs, indexed by its number, up to the last that does.
std::vector<u64> count_characters(const WordCounts& words, const Poll& poll);

}  // namespace toksmith
