#include "training/merge_learner.h"

#include <numeric>

namespace toksmith {
namespace {

constexpr Id kWall = Symbols::kWall;
constexpr u32 kFetchAhead = 12;

// Calls `visit(left, right, position)` for every two neighbours.
void each_pair(const Symbols& symbols, const Poll& poll, auto visit) {
  for (u32 at = 0, next, steps = 0; at + 1 < symbols.size(); at = next) {
    if (++steps % 65536 == 0) poll();
    next = symbols.next(at);
    if (symbols[at] != kWall && symbols[next] != kWall) visit(symbols[at], symbols[next], at);
  }
}

}  // namespace

MergeLearner::MergeLearner(Symbols symbols, MergeRules rules, const Poll& poll)
    : symbols_(std::move(symbols)), rules_(std::move(rules)), symbol_counts_(rules_.pieces.size()) {
  rules_.taken.insert(rules_.pieces.begin(), rules_.pieces.end());
  for (u32 at = 0; at < symbols_.size(); ++at) {
    if (symbols_[at] != kWall) symbol_counts_[symbols_[at]] += symbols_.count(at);
  }
  // In natural text, the last merge's count is a few times this.
  const u64 total = std::reduce(symbol_counts_.begin(), symbol_counts_.end());
  const u64 guess =
      rules_.order == MergeOrder::kLikelihood ? 0 : total / (rules_.expected + 1) / 80;
  floor_ = std::max(guess, rules_.min_count);
  index_pairs(poll);
}

std::optional<LearnedMerge> MergeLearner::next(const Poll& poll) {
  while (const std::optional<u32> best = take_best(poll)) {
    Pair pair = std::move(pairs_[*best]);
    pairs_[*best].drop();
    std::optional<std::string> product = product_of(pair);
    if (!product) continue;
    const LearnedMerge learned{pair.left, pair.right, pair.count};
    rules_.taken.insert(*product);
    rules_.pieces.push_back(std::move(*product));
    merge(std::move(pair), static_cast<Id>(rules_.pieces.size() - 1));
    return learned;
  }
  return std::nullopt;
}

void MergeLearner::index_pairs(const Poll& poll) {
  pairs_ = {};
  each_pair(symbols_, poll, [&](Id left, Id right, u32 at) {
    Pair& pair = pairs_[pairs_.find_or_add(left, right)];
    pair.count += symbols_.count(at);
    ++pair.size;
  });
  for (u32 i = 0; i < pairs_.size(); ++i) {
    if (pairs_[i].count >= floor_) {
      pairs_[i].make_room();
    } else {
      pairs_[i].drop();
    }
  }
  each_pair(symbols_, poll, [&](Id left, Id right, u32 at) {
    Pair& pair = pairs_[pairs_.find(left, right)];
    if (pair.positions) pair.positions[pair.size++] = at;
  });
  for (u32 i = 0; i < pairs_.size(); ++i) {
    if (pairs_[i].positions) enqueue_new(i);
  }
}

std::optional<u32> MergeLearner::take_best(const Poll& poll) {
  poll();
  while (!queue_.empty() || floor_ > rules_.min_count) {
    if (queue_.empty()) {
      floor_ = std::max(floor_ / 8, rules_.min_count);
      index_pairs(poll);
      continue;
    }
    const Rank queued = queue_.top();
    queue_.pop();
    if (!pairs_[queued.pair].positions) continue;
    const Rank rank = rank_of(queued.pair);
    if (rank == queued) return rank.pair;
    if (rank < queued) queue_.push(rank);
  }
  return std::nullopt;
}

std::optional<std::string> MergeLearner::product_of(const Pair& pair) const {
  std::string_view right = rules_.pieces[pair.right];
  if (right.starts_with(rules_.prefix)) right.remove_prefix(rules_.prefix.size());
  std::string product = rules_.pieces[pair.left] + std::string(right);

  std::string_view bare = product;
  if (bare.starts_with(rules_.prefix)) bare.remove_prefix(rules_.prefix.size());
  if (bare.ends_with(rules_.suffix)) bare.remove_suffix(rules_.suffix.size());
  const size_t length = bare.size() - std::ranges::count_if(bare, is_continuation);
  if (length > rules_.max_length || rules_.taken.contains(product)) return std::nullopt;
  return product;
}

bool MergeLearner::occurs_at(const Pair& pair, u32 at) const {
  return symbols_[at] == pair.left && symbols_[symbols_.next(at)] == pair.right;
}

MergeLearner::Rank MergeLearner::rank_of(u32 number) {
  Pair& pair = pairs_[number];
  if (rules_.order == MergeOrder::kFrequency) return {pair.count, ~pair.key(), number};
  if (rules_.order == MergeOrder::kFirstMet) {
    while (pair.first + 1 < pair.size && !occurs_at(pair, pair.positions[pair.first])) ++pair.first;
    return {pair.count, ~u64{pair.positions[pair.first]}, number};
  }
  const double apart = static_cast<double>(symbol_counts_[pair.left]) *
                       static_cast<double>(symbol_counts_[pair.right]);
  // Positive numbers are in the order of their bits.
  return {std::bit_cast<u64>(static_cast<double>(pair.count) / apart), ~pair.key(), number};
}

void MergeLearner::enqueue_new(u32 number) {
  queue_.push(rank_of(number));
  if (rules_.order != MergeOrder::kLikelihood) return;
  pairs_with_.resize(rules_.pieces.size());
  pairs_with_[pairs_[number].left].push_back(number);
  pairs_with_[pairs_[number].right].push_back(number);
}

void MergeLearner::merge(Pair pair, Id product) {
  u32* const positions = pair.positions.get();
  u32 joined = 0;
  for (u32 i = pair.first; i < pair.size; ++i) {
    if (i + kFetchAhead < pair.size) symbols_.fetch(positions[i + kFetchAhead]);
    if (!occurs_at(pair, positions[i])) continue;
    symbols_.join(positions[i], product);
    positions[joined++] = positions[i];
  }

  neighbours_.resize(2 * rules_.pieces.size());
  u64 made = 0;
  for (u32 i = 0; i < joined; ++i) {
    if (i + kFetchAhead < joined) symbols_.fetch(positions[i + kFetchAhead]);
    const u32 at = positions[i], before = symbols_.previous(at);
    const u64 count = symbols_.count(at);
    made += count;
    meet(true, symbols_[before], before, count);
    // Two products side by side are one pair, which the second of them meets.
    if (const Id after = symbols_[symbols_.next(at)]; after != product)
      meet(false, after, at, count);
  }
  symbol_counts_[pair.left] -= made;
  symbol_counts_[pair.right] -= made;
  symbol_counts_.push_back(made);
  replace_pairs(pair, product);
  if (rules_.order != MergeOrder::kLikelihood) return;
  rerank(pair.left);
  rerank(pair.right);
}

void MergeLearner::meet(bool on_left, Id symbol, u32 at, u64 count) {
  if (symbol == kWall) return;
  const u32 number = 2 * symbol + on_left;
  if (neighbours_[number].occurrences++ == 0) met_.push_back(number);
  neighbours_[number].count += count;
  meetings_.push_back({number, at});
}

// Each neighbour has lost a pair with one of the merged symbols, and gained one with the product.
void MergeLearner::replace_pairs(const Pair& merged, Id product) {
  const u32 old_pairs = pairs_.size();
  for (const u32 number : met_) {
    Neighbour& neighbour = neighbours_[number];
    const Id symbol = number / 2;
    const bool on_left = number % 2;
    if (on_left) {
      lose(symbol == product ? merged.right : symbol, merged.left, neighbour.count);
    } else {
      lose(merged.right, symbol, neighbour.count);
    }
    if (neighbour.count < floor_) continue;
    neighbour.pair = pairs_.find_or_add(on_left ? symbol : product, on_left ? product : symbol);
    Pair& pair = pairs_[neighbour.pair];
    pair.count = neighbour.count;
    pair.size = neighbour.occurrences;
    pair.make_room();
  }
  for (const Meeting meeting : meetings_) {
    const u32 number = neighbours_[meeting.neighbour].pair;
    if (number != PairIndex::kNone) pairs_[number].positions[pairs_[number].size++] = meeting.at;
  }
  for (u32 i = old_pairs; i < pairs_.size(); ++i) enqueue_new(i);
  for (const u32 number : met_) neighbours_[number] = {};
  met_.clear();
  meetings_.recycle();
}

void MergeLearner::lose(Id left, Id right, u64 count) {
  const u32 number = pairs_.find(left, right);
  if (number == PairIndex::kNone) return;
  Pair& pair = pairs_[number];
  pair.count -= std::min(count, pair.count);
  if (pair.count < floor_) pair.drop();
}

// A symbol has become rarer, which raises the likelihood of its other pairs.
void MergeLearner::rerank(Id symbol) {
  std::erase_if(pairs_with_[symbol], [&](u32 number) { return !pairs_[number].positions; });
  for (const u32 number : pairs_with_[symbol]) queue_.push(rank_of(number));
  if (queue_.size() < 4 * size_t{pairs_.size()}) return;
  queue_ = {};
  for (u32 i = 0; i < pairs_.size(); ++i) {
    if (pairs_[i].positions) queue_.push(rank_of(i));
  }
}

}  // namespace toksmith
