#include "training/word_counts.h"

#include "base/errors.h"

namespace toksmith {

void WordCounts::check() const {
  bool fits = ends.size() == size() && text.size() == (size() ? ends[size() - 1] : 0);
  for (size_t i = 0; fits && i < size(); ++i)
    fits = ends[i] > (i ? ends[i - 1] : 0) && counts[i] > 0;
  if (!fits) throw BadTables("the words don't fit their counts");
}

std::vector<u64> count_characters(const WordCounts& words, const Poll& poll) {
  std::vector<u64> counts;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i % 4096 == 0) poll();
    Placed::each_of(words.word(i), [&](u32 placed) {
      if (placed >= counts.size()) counts.resize(placed + 1);
      counts[placed] += words.counts[i];
    });
  }
  return counts;
}

}  // namespace toksmith
