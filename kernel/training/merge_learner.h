// Learns merges. The plain rule: count every two neighbouring symbols, join the best pair wherever
// it occurs, from left to right, and repeat.
//
// A merge always makes a new symbol, so a pair gets all its occurrences in one merge, and can only
// lose them afterwards. Hence each list of positions is written once, and a pair that is below a
// floor can be forgotten. If the pairs above the floor run out, it is lowered and all are
// recounted.
#pragma once

#include <optional>
#include <queue>
#include <string>
#include <unordered_set>

#include "training/pair_index.h"
#include "training/symbols.h"

namespace toksmith {

// Which pair is the best.
enum class MergeOrder {
  kFrequency,   // the highest count; then the lowest left id, and the lowest right id
  kFirstMet,    // the highest count; then the one that occurs first
  kLikelihood,  // the highest count(AB) / (count(A) * count(B)); then the lowest ids
};

struct MergeRules {
  std::vector<std::string> pieces;        // by id; each merge adds one
  std::unordered_set<std::string> taken;  // which no merge may make, like the pieces
  std::string prefix, suffix;  // of a piece that continues a word, and of one that ends it
  MergeOrder order;
  u64 min_count;
  size_t max_length;  // of a product, in characters, less its affixes
  size_t expected;    // how many merges will be asked for, which only affects the speed
};

struct LearnedMerge {
  Id left, right;
  u64 count;
};

class MergeLearner {
 public:
  MergeLearner(Symbols symbols, MergeRules rules, const Poll& poll);
  MergeLearner(MergeLearner&&) = default;

  // Makes the next merge, unless no pair is left.
  std::optional<LearnedMerge> next(const Poll& poll);

 private:
  // The greatest is the best. One in the queue may be out of date, but then a pair's true rank is
  // lower, or is in the queue as well.
  struct Rank {
    u64 score, tie;
    u32 pair;
    auto operator<=>(const Rank&) const = default;
  };

  // A symbol on one side of a merge's products.
  struct Neighbour {
    u64 count = 0;
    u32 occurrences = 0, pair = PairIndex::kNone;
  };

  void index_pairs(const Poll& poll, auto is_candidate);
  void lower_floor(const Poll& poll);
  void track(u32 number);
  void fill_queue();
  void enqueue_from(u32 first);
  std::optional<u32> take_best(const Poll& poll);
  std::optional<std::string> product_of(const Pair& pair) const;
  bool occurs_at(const Pair& pair, u32 at) const;
  Rank rank_of(u32 number);
  void merge(Pair pair, Id product);
  void meet(bool on_left, Id symbol, u32 at, u64 count);
  void replace_pairs(const Pair& merged, Id product);
  void lose(u32 number, u64 count);
  void rerank(Id symbol);

  Symbols symbols_;
  MergeRules rules_;
  u64 floor_;  // the least count of a pair that is kept
  u64 bar_;    // and of one that is in the queue, which so stays small
  PairIndex pairs_;
  std::priority_queue<Rank> queue_;

  // During a merge. A neighbour's number is twice its symbol, plus one if it is on the left.
  struct Meeting {
    u32 neighbour, at;
  };
  std::vector<Neighbour> neighbours_;
  std::vector<u32> met_;
  Buffer<Meeting> meetings_;

  // By symbol. Only the likelihood needs them.
  std::vector<u64> symbol_counts_;
  std::vector<std::vector<u32>> pairs_with_;
};

}  // namespace toksmith
