// BPE's merge loop for short words, run on many at once.
//
// Each word follows the plain rule. But one word alone would wait for memory at every merge, so a
// round makes one merge in each word, and then looks up all their new pairs together.
#pragma once

#include "bpe/pair_table.h"
#include "bpe/window_merge.h"
#include "model/model.h"
#include "simd/backend.h"

namespace toksmith {

// `Table` is PairTable or JoinTable.
template <class Table, size_t kLongest>
class LockstepMerger {
 public:
  LockstepMerger(const Table& pairs, Buffer<Id>& out) : pairs_(pairs), out_(out) {}

  // The word starts as 1 to `kLongest` symbols. Its task is done by `finish` at latest.
  void add(WordTask& task, std::span<const Symbol> symbols) {
    if (asked_ + kLongest > std::size(queries_)) answer();
    const u32 lane = start_lane(task, symbols);
    Query* end = queries_ + asked_;
    for (u32 at = 0; at + 1 < symbols.size(); ++at)
      *end++ = {PairTable::key(symbols[at], symbols[at + 1]), nullptr, lane, at};
    asked_ += symbols.size() - 1;
    if (count_ == kLanes) finish();
  }

  // The same, for a caller who knows `rank_at(i)`: the rank of the pair that starts at a symbol.
  template <class Unit, class RankAt>
  void add(WordTask& task, std::span<const Unit> symbols, RankAt rank_at) {
    u32* const offers = offers_[start_lane(task, symbols)];
    for (u32 at = 0; at + 1 < symbols.size(); ++at) offers[at] = offer(rank_at(at), at);
    if (count_ == kLanes) finish();
  }

  void finish() {
    if (count_ == 0) return;
    answer();
    u32 active[kLanes];
    for (u32 i = 0; i < count_; ++i) active[i] = i;
    for (size_t left = count_; left > 0;) left = round({active, left});

    Id* end = out_.room_for(count_ * kLongest);
    for (const Lane& lane : std::span(lanes_, count_)) {
      const size_t start = static_cast<size_t>(end - out_.data());
      for (u64 live = lane.live; live; live &= live - 1)
        *end++ = pairs_.id(lane.symbols[std::countr_zero(live)]);
      lane.task->ids = {start, static_cast<size_t>(end - out_.data())};
    }
    out_.end_at(end);
    count_ = 0;
  }

 private:
  static constexpr size_t kLanes = kLongest <= 16 ? 128 : 48;

  // An offer is a pair's rank above its position. So a word's least offer is its next merge, and
  // the leftmost among equals.
  static u32 offer(u32 rank, u32 at) { return rank << 6 | at; }
  static constexpr u32 kNoOffer = kNoSymbol << 6;

  struct Lane {
    WordTask* task;
    u64 live;  // the positions where a symbol starts
    Symbol symbols[kLongest];
  };

  struct Query {
    u64 key;
    const u64* slot;
    u32 lane, at;
  };

  template <class Unit>
  TOKSMITH_INLINE u32 start_lane(WordTask& task, std::span<const Unit> symbols) {
    Lane& lane = lanes_[count_];
    lane.task = &task;
    lane.live = low_bits(symbols.size());
    for (size_t at = 0; at < symbols.size(); ++at) lane.symbols[at] = symbols[at];
    lane.symbols[kLongest - 1] = symbols.back();
    std::fill_n(offers_[count_], kLongest, kNoOffer);
    return static_cast<u32>(count_++);
  }

  // Makes the offers of the pairs that were asked about.
  void answer() {
    const Table pairs = pairs_;
    const std::span<Query> queries(queries_, std::exchange(asked_, 0));
    for (const Query& query : queries) pairs.expect(query.key);
    for (Query& query : queries) pairs.expect(query.slot = pairs.slot(query.key));
    for (const Query& query : queries)
      offers_[query.lane][query.at] = offer(PairTable::read(query.key, query.slot), query.at);
  }

  // Keeps the lanes that made a merge at the front of `active`, and returns their number. Lists
  // grow by a condition's value, since a branch on it would be a coin toss.
  size_t round(std::span<u32> active) {
    u32 best[kLanes];
    backend().least_of_rows(offers_[0], kLongest, active, best);
    size_t merging = 0;
    for (size_t i = 0; i < active.size(); ++i) {
      const u32 least = best[i];
      active[merging] = active[i];
      best[merging] = least;
      merging += least < kNoOffer;
    }

    const Table pairs = pairs_;
    Query* end = queries_;
    for (size_t i = 0; i < merging; ++i) {
      Lane& lane = lanes_[active[i]];
      const u32 at = best[i] & 63, gone = std::countr_zero(lane.live & ~u64{1} << at);
      const Symbol made = lane.symbols[at] =
          pairs.product(best[i] >> 6, lane.symbols[at], lane.symbols[gone]);
      lane.live ^= u64{1} << gone;
      offers_[active[i]][at] = offers_[active[i]][gone] = kNoOffer;

      // A neighbour that isn't there reads as an end of the row, and its query is not kept.
      const u64 later = lane.live & ~u64{1} << at, earlier = lane.live & ~(~u64{0} << at);
      const u32 next = std::countr_zero(later | u64{1} << (kLongest - 1));
      const u32 previous = 63 - std::countl_zero(earlier | 1);
      *end = {PairTable::key(made, lane.symbols[next]), nullptr, active[i], at};
      end += later != 0;
      *end = {PairTable::key(lane.symbols[previous], made), nullptr, active[i], previous};
      end += earlier != 0;
    }

    asked_ = static_cast<size_t>(end - queries_);
    answer();
    return merging;
  }

  const Table& pairs_;
  Buffer<Id>& out_;
  size_t count_ = 0, asked_ = 0;
  Query queries_[2 * kLanes + kLongest];
  alignas(64) u32 offers_[kLanes][kLongest];
  Lane lanes_[kLanes];
};

// Most words fit in a narrow row, whose least offer is quicker to find.
template <class Table>
struct LockstepMergers {
  LockstepMergers(const Table& pairs, Buffer<Id>& out) : narrow(pairs, out), wide(pairs, out) {}

  template <class Unit, class... RankAt>
  void add(WordTask& task, std::span<const Unit> symbols, RankAt... rank_at) {
    symbols.size() <= 16 ? narrow.add(task, symbols, rank_at...)
                         : wide.add(task, symbols, rank_at...);
  }

  void finish() {
    narrow.finish();
    wide.finish();
  }

  LockstepMerger<Table, 16> narrow;
  LockstepMerger<Table, kShortWord> wide;
};

}  // namespace toksmith
