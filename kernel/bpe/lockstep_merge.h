// BPE's merge loop for short words, run on many at once.
//
// Each word follows the plain rule. But one word alone would wait for memory at every merge, so a
// round makes one merge in each word, and then looks up all their new pairs together.
#pragma once

#include "bpe/pair_table.h"
#include "model/model.h"
#include "simd/backend.h"

namespace toksmith {

template <size_t kLongest>
class LockstepMerger {
 public:
  LockstepMerger(const PairTable& pairs, Buffer<Id>& out) : pairs_(pairs), out_(out) {}

  // The word has 1 to `kLongest` bytes, each with a piece. Its task is done by `finish` at latest.
  void add(WordTask& task) {
    Lane& lane = lanes_[count_];
    u32* const offers = offers_[count_];
    const Bytes word = task.word;
    lane.task = &task;
    lane.live = low_bits(word.size());
    std::fill_n(offers, kLongest, kNoOffer);
    for (u32 at = 0; at + 1 < word.size(); ++at) {
      lane.symbols[at] = word[at];
      offers[at] = offer(pairs_.join_bytes(&word[at]), at);
    }
    lane.symbols[word.size() - 1] = lane.symbols[kLongest - 1] = word.back();
    if (++count_ == kLanes) finish();
  }

  void finish() {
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
  static constexpr size_t kLanes = 32;

  // An offer is the symbol that a pair would make, above the pair's position. So a word's least
  // offer is its next merge, and the leftmost among equals.
  static u32 offer(Symbol symbol, u32 at) { return symbol << 6 | at; }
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

    Query queries[2 * kLanes];
    Query* end = queries;
    for (size_t i = 0; i < merging; ++i) {
      Lane& lane = lanes_[active[i]];
      const Symbol made = best[i] >> 6;
      const u32 at = best[i] & 63, gone = std::countr_zero(lane.live & ~u64{1} << at);
      lane.symbols[at] = made;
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

    const PairTable pairs = pairs_;
    for (Query& query : std::span(queries, end)) prefetch(query.slot = pairs.slot(query.key));
    for (const Query& query : std::span(queries, end)) {
      offers_[query.lane][query.at] = offer(PairTable::read(query.key, query.slot), query.at);
    }
    return merging;
  }

  const PairTable& pairs_;
  Buffer<Id>& out_;
  size_t count_ = 0;
  alignas(64) u32 offers_[kLanes][kLongest];
  Lane lanes_[kLanes];
};

}  // namespace toksmith
