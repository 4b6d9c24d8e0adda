// Counts the words that a pipeline's stages make of texts, on several threads.
//
// Each word is stored once, in the shard that its hash names. A thread counts short words in a
// small table of its own, so the frequent ones seldom reach a shard. When a call returns, the
// shards hold the same words and counts at any number of threads.
#pragma once

#include <mutex>

#include "engine/engine.h"
#include "training/tally.h"
#include "training/word_counts.h"

namespace toksmith {

class WordCounter {
 public:
  // With `keeps_order`, words stay in the order in which they were met, and one thread counts.
  // Otherwise they are sorted. Rare words are dropped once training would need over `budget` bytes.
  WordCounter(bool keeps_order, u64 budget);
  WordCounter(const WordCounter&) = delete;

  void count(const Engine& engine, std::span<const Text> texts, const Request& request);

  // Adds the counts times `weight`, rounded up or down by the word's hash so that sums are fair.
  void add(const WordCounts& words, double weight, const Poll& poll);

  // Empties the counter. If there is an `alphabet`, each byte is spelled as its character there.
  WordCounts finish(std::span<const u32> alphabet, const Poll& poll);

  // The occurrences of words that were dropped.
  u64 pruned() const { return pruned_; }

 private:
  class Collector;
  struct Shard {
    std::mutex mutex;
    Tally tally;
  };

  void prune(const Poll& poll);

  const bool keeps_order_;
  const u64 budget_;
  const u64 seed_;  // so that no text can be made to collide; no result depends on it
  std::vector<Shard> shards_;
  u64 pruned_ = 0;
};

}  // namespace toksmith
