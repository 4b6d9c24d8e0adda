#include "training/spellings.h"

#include "base/errors.h"

namespace toksmith {

Spellings spell_words(const WordCounts& words, const Letters& letters, const Poll& poll) {
  constexpr u32 kWordEnd = Spellings::kWordEnd;
  Spellings spelled;
  spelled.starts.push_back(0);
  for (size_t i = 0; i < words.size(); ++i) {
    const auto length = [&] { return spelled.letters.size() - spelled.starts.end()[-1]; };
    const auto end_word = [&] {
      if (length() == 0) return;
      spelled.letters.push_back(kWordEnd);
      if (spelled.letters.size() >= kNoId / 2) {
        throw BadArgument(
            "the distinct words have over 2^31 characters, too many for a Unigram model; "
            "set max_memory to leave out the rare ones");
      }
      spelled.starts.push_back(static_cast<u32>(spelled.letters.size()));
      spelled.counts.push_back(words.counts[i]);
      if (spelled.counts.size() % 1024 == 0) poll();
    };
    letters.spell(words.word(i), [&](u32 letter) {
      if (letter != kWordEnd) spelled.letters.push_back(letter);
      if (letter == kWordEnd || length() == Spellings::kLongestWord) end_word();
    });
    end_word();
  }
  return spelled;
}

}  // namespace toksmith
