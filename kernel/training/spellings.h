// A corpus's words as rows of small numbers, which is how a Unigram model's trainer reads them.
#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/poll.h"
#include "text/utf8.h"
#include "training/word_counts.h"

namespace toksmith {

// Words as letters, which are numbered from 1. Each word ends in kWordEnd.
struct Spellings {
  static constexpr u32 kWordEnd = 0;
  static constexpr size_t kLongestWord = 4096;  // a longer one is cut, to bound a thread's memory

  Buffer<u32> letters;
  Buffer<u32> starts;  // of each word, and then the end of the last
  Buffer<u64> counts;
};

// Numbers the single characters among the pieces from 1, and any other character kWordEnd.
class Letters {
 public:
  explicit Letters(std::span<const Bytes> pieces) {
    for (const Bytes piece : pieces) {
      if (piece.empty() || character_at(piece, 0).size < piece.size()) continue;
      const char32_t code = character_at(piece, 0).code;
      by_code_.resize(std::max<size_t>(by_code_.size(), code + 1));
      by_code_[code] = static_cast<u32>(codes.size());
      codes.push_back(code);
    }
  }

  void spell(Bytes text, auto take) const {
    for (size_t at = 0; at < text.size();) {
      const Character character = character_at(text, at);
      take(character.code < by_code_.size() ? by_code_[character.code] : Spellings::kWordEnd);
      at += character.size;
    }
  }

  std::vector<char32_t> codes = {0};

 private:
  std::vector<u32> by_code_;
};

Spellings spell_words(const WordCounts& words, const Letters& letters, const Poll& poll);

}  // namespace toksmith
