// Lets byte-level BPE start from whole characters, which spares most merges outside ASCII.
//
// A character's bytes merge into its piece as they would alone, unless an earlier merge takes some
// of them to a neighbour. And having that piece from the start changes nothing, if every merge that
// uses it ranks after those that make it. The compiler checks the second, and notes the
// neighbouring bytes that could bring about the first.
#pragma once

#include "base/image.h"
#include "bpe/heap_merge.h"
#include "text/utf8.h"

namespace toksmith {

class WholeCharacters {
 public:
  struct Entry {
    u64 symbol : 21 = kNoSymbol;
    u64 before : 21 = 0, after : 22 = 0;  // each has `bit_of` those bytes set
  };

  // `parts` has the left and the right symbol of each symbol from 256 on, and `texts` all their
  // bytes, or none for one that no merge makes.
  static std::vector<Entry> compile(std::span<const Bytes> texts,
                                    std::span<const std::pair<Symbol, Symbol>> parts);

  explicit WholeCharacters(const Image& image) : entries_(image.table<Entry>("characters")) {}

  // Writes the symbols that the word starts as, and returns their number. It stops past `most`,
  // and needs room for 4 more.
  size_t spell(Bytes word, size_t most, Symbol* out) const {
    size_t count = 0;
    for (size_t at = 0; at < word.size() && count <= most;) {
      const Character character = character_at(word, at);
      const size_t end = at + character.size;
      const Entry entry = character.size > 1 && character.code < entries_.size()
                              ? entries_[character.code]
                              : Entry{};
      const bool is_torn =
          (at > 0 && entry.before & bit_of(word[at - 1])) ||
          (end < word.size() && (entry.after & bit_of(word[end]) || is_continuation(word[end])));
      if (entry.symbol != kNoSymbol && !is_torn) {
        out[count++] = entry.symbol;
        at = end;
      }
      while (at < end) out[count++] = word[at++];
    }
    return count;
  }

 private:
  static u32 bit_of(u8 byte) { return u32{1} << byte % 21; }

  std::span<const Entry> entries_;  // by code point, as far as U+FFFF
};

}  // namespace toksmith
