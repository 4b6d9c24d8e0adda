#include "training/merge_learner.h"

namespace toksmith {
namespace {

constexpr Id kWall = Symbols::kWall;
constexpr u32 kFetchAhead = 16;

}  // namespace

void MergeLearner::index_pairs(const Poll& poll, auto is_candidate) {
  symbols_.each(poll, [&](Id left, Id right, u32, u64 count) {
    if (right == kWall || !is_candidate(Two{left, right})) return;
    Pair& pair = pairs_[pairs_.find_or_add({left, right})];
    pair.count += count;
    ++pair.size;
  });
  for (u32 i = 0; i < pairs_.size(); ++i) {
    if (pairs_[i].count >= floor_) {
      track(i);
    } else {
      pairs_[i].drop();
    }
  }
  symbols_.each(poll, [&](Id left, Id right, u32 at, u64) {
    if (right == kWall || !is_candidate(Two{left, right})) return;
    Pair& pair = pairs_[pairs_.find({left, right})];
    if (pair.positions) pair.positions[pair.size++] = at;
  });
}

MergeLearner::MergeLearner(Symbols symbols, MergeRules rules, const Poll& poll)
    : symbols_(std::move(symbols)), rules_(std::move(rules)), symbol_counts_(rules_.pieces.size()) {
  rules_.taken.reserve(rules_.pieces.size() + rules_.expected);
  rules_.taken.insert(rules_.pieces.begin(), rules_.pieces.end());
  if (rules_.order == MergeOrder::kLikelihood) {
    symbols_.each(poll, [&](Id symbol, Id, u32, u64 count) { symbol_counts_[symbol] += count; });
    floor_ = bar_ = rules_.min_count;
  } else {
    // In natural text, the last merge's count is a few times this.
    floor_ = std::max(symbols_.total() / (rules_.expected + 1) / 64 + 2, rules_.min_count);
    bar_ = std::max(symbols_.total() / 1024, floor_);
  }
  index_pairs(poll, [](Two) { return true; });
  fill_queue();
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

// By now most pairs are rare, and too many to index. Sums by hash rule nearly all of those out.
void MergeLearner::lower_floor(const Poll& poll) {
  floor_ = std::max(floor_ / 2, rules_.min_count);
  pairs_ = {};
  std::vector<u64> sums(std::bit_ceil(symbols_.size() / 8 + 1));
  const auto sum_of = [&](Two two) -> u64& { return sums[two.hash() & (sums.size() - 1)]; };
  symbols_.each(poll, [&](Id left, Id right, u32, u64 count) {
    if (right != kWall) sum_of({left, right}) += count;
  });
  index_pairs(poll, [&](Two two) { return sum_of(two) >= floor_; });
}

// Turns the pair's `size` from the number of positions to come into the number written.
void MergeLearner::track(u32 number) {
  Pair& pair = pairs_[number];
  pair.positions = std::make_unique_for_overwrite<u32[]>(std::exchange(pair.size, 0));
  if (rules_.order != MergeOrder::kLikelihood) return;
  pairs_with_.resize(rules_.pieces.size());
  pairs_with_[pair.left].push_back(number);
  pairs_with_[pair.right].push_back(number);
}

void MergeLearner::fill_queue() {
  queue_ = {};
  enqueue_from(0);
}

void MergeLearner::enqueue_from(u32 first) {
  for (u32 i = first; i < pairs_.size(); ++i) {
    if (pairs_[i].count >= bar_) queue_.push(rank_of(i));
  }
}

std::optional<u32> MergeLearner::take_best(const Poll& poll) {
  poll();
  while (true) {
    while (!queue_.empty()) {
      const Rank queued = queue_.top();
      queue_.pop();
      if (pairs_[queued.pair].count < bar_) continue;
      const Rank rank = rank_of(queued.pair);
      if (rank == queued) return rank.pair;
      if (rank < queued) queue_.push(rank);
    }
    if (bar_ == rules_.min_count) return std::nullopt;
    if (bar_ == floor_) lower_floor(poll);
    bar_ = std::max(bar_ / 2, floor_);
    fill_queue();
  }
}

std::optional<std::string> MergeLearner::product_of(const Pair& pair) const {
  std::string_view right = rules_.pieces[pair.right];
  if (right.starts_with(rules_.prefix)) right.remove_prefix(rules_.prefix.size());
  std::string product = rules_.pieces[pair.left] + std::string(right);

  std::string_view bare = product;
  if (bare.starts_with(rules_.prefix)) bare.remove_prefix(rules_.prefix.size());
  if (bare.ends_with(rules_.suffix)) bare.remove_suffix(rules_.suffix.size());
  if (length_of(bare) > rules_.max_length || rules_.taken.contains(product)) return std::nullopt;
  return product;
}

inline bool MergeLearner::occurs_at(const Pair& pair, u32 at) const {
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

void MergeLearner::merge(Pair pair, Id product) {
  u32* const positions = pair.positions.get();
  u32 joined = 0;
  for (u32 i = pair.first, fetched = i; i < pair.size; ++i) {
    while (fetched < std::min(i + kFetchAhead, pair.size)) symbols_.fetch(positions[fetched++]);
    if (!occurs_at(pair, positions[i])) continue;
    symbols_.join(positions[i], product);
    prefetch(&symbols_.count(positions[i]));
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

inline void MergeLearner::meet(bool on_left, Id symbol, u32 at, u64 count) {
  if (symbol == kWall) return;
  const u32 number = 2 * symbol + on_left;
  if (neighbours_[number].occurrences++ == 0) met_.push_back(number);
  neighbours_[number].count += count;
  meetings_.push_back({number, at});
}

// Each neighbour has lost a pair with one of the merged symbols, and gained one with the product.
void MergeLearner::replace_pairs(const Pair& merged, Id product) {
  const auto lost_by = [&](u32 number) -> Two {
    const Id symbol = number / 2;
    if (number % 2 == 0) return {merged.right, symbol};
    return {symbol == product ? merged.right : symbol, merged.left};
  };
  for (size_t i = 0, fetched = 0; i < met_.size(); ++i) {
    for (; fetched < std::min(i + kFetchAhead, met_.size()); ++fetched)
      pairs_.fetch(lost_by(met_[fetched]));
    u32& lost = neighbours_[met_[i]].pair;
    lost = pairs_.find(lost_by(met_[i]));
    if (lost != PairIndex::kNone) prefetch(&pairs_[lost]);
  }

  const u32 old_pairs = pairs_.size();
  for (const u32 number : met_) {
    Neighbour& neighbour = neighbours_[number];
    lose(std::exchange(neighbour.pair, PairIndex::kNone), neighbour.count);
    if (neighbour.count < floor_) continue;
    const Id symbol = number / 2;
    neighbour.pair = pairs_.find_or_add(number % 2 ? Two{symbol, product} : Two{product, symbol});
    Pair& pair = pairs_[neighbour.pair];
    pair.count = neighbour.count;
    pair.size = neighbour.occurrences;
    track(neighbour.pair);
  }
  for (const Meeting meeting : meetings_) {
    const u32 number = neighbours_[meeting.neighbour].pair;
    if (number != PairIndex::kNone) pairs_[number].positions[pairs_[number].size++] = meeting.at;
  }
  enqueue_from(old_pairs);
  for (const u32 number : met_) neighbours_[number] = {};
  met_.clear();
  meetings_.recycle();
}

void MergeLearner::lose(u32 number, u64 count) {
  if (number == PairIndex::kNone) return;
  Pair& pair = pairs_[number];
  pair.count -= std::min(count, pair.count);
  if (pair.count < floor_) pair.drop();
}

// A symbol has become rarer, which raises the likelihood of its other pairs.
void MergeLearner::rerank(Id symbol) {
  std::erase_if(pairs_with_[symbol], [&](u32 number) { return !pairs_[number].positions; });
  for (const u32 number : pairs_with_[symbol]) queue_.push(rank_of(number));
  if (queue_.size() > 4 * size_t{pairs_.size()}) fill_queue();
}

}  // namespace toksmith
