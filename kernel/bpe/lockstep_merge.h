// BPE's merge loop for short words, run on many at once.
//
// Each word follows the plain rule. But one word alone would wait for memory at every merge, so a
// round makes one merge in each word, and then looks up all their new pairs together. The rounds
// are in `simd/batches.inc`.
#pragma once

#include "bpe/pair_table.h"
#include "bpe/window_merge.h"
#include "model/model.h"
#include "simd/backend.h"

namespace toksmith {

// `Table` is PairTable, JoinTable or the compiler's own, and is cheap to copy.
template <class Table>
class LockstepMergers {
 public:
  LockstepMergers(const Table& pairs, Buffer<Id>& out) : pairs_(pairs), out_(out) {}

  // The word starts as 1 to `Lanes::kLongest` symbols. Its task is done by `finish` at latest.
  void add(WordTask& task, std::span<const Symbol> symbols) {
    const u32 row = start_row(task, symbols.size());
    if (lanes_.asked + symbols.size() > Lanes::kMostAsked) pairs_.make_offers(lanes_);
    const size_t asked = lanes_.asked;
    lanes_.symbols[row] = symbols[0];
    for (u32 i = 0; i + 1 < symbols.size(); ++i) {
      lanes_.symbols[row + i + 1] = symbols[i + 1];
      lanes_.keys[asked + i] = PairRanks::key(symbols[i], symbols[i + 1]);
      lanes_.askers[asked + i] = row + i;
    }
    lanes_.asked = asked + symbols.size() - 1;
  }

  // The same for a word that starts as its bytes, whose pairs have a table of their own.
  void add_bytes(WordTask& task, Bytes word) {
    const u32 row = start_row(task, word.size());
    const Table pairs = pairs_;
    lanes_.symbols[row] = word[0];
    for (u32 i = 0; i + 1 < word.size(); ++i) {
      lanes_.symbols[row + i + 1] = word[i + 1];
      lanes_.offers[row + i] = Lanes::offer(pairs.join_bytes(&word[i]), row + i);
    }
  }

  void finish() {
    if (count_ == 0) return;
    // Narrow rows go first, so that the branch on a row's width can be foreseen.
    Lanes::Row rows[Lanes::kMostRows];
    for (size_t i = 0, narrow = 0, wide = count_ - 1; i < count_; ++i) {
      const bool is_narrow = rows_[i].width == Lanes::kStep;
      rows[narrow] = rows[wide] = rows_[i];
      narrow += is_narrow;
      wide -= !is_narrow;
    }
    size_t left = count_;
    do pairs_.make_offers(lanes_);
    while ((left = backend().merge_once(pairs_.ranks(), lanes_, {rows, left})) > 0);

    const Table pairs = pairs_;
    Id* end = out_.room_for(used_);
    const Id* const first = out_.data();
    for (size_t i = 0; i < count_; ++i) {
      const size_t start = static_cast<size_t>(end - first);
      for (u32 at = rows_[i].start; at < Lanes::kEnd; at = lanes_.next[at])
        *end++ = pairs.id(lanes_.symbols[at]);
      tasks_[i]->ids = {start, static_cast<size_t>(end - first)};
    }
    out_.end_at(end);
    count_ = used_ = 0;
  }

 private:
  TOKSMITH_INLINE u32 start_row(WordTask& task, size_t size) {
    if (used_ + size > Lanes::kEnd) finish();
    const u32 row = used_;
    do {
      u32* const offers = lanes_.offers + used_;
      u16 *const next = lanes_.next + used_, *const previous = lanes_.previous + used_;
      const u16 first = static_cast<u16>(used_);
#pragma GCC unroll 1
      for (u16 i = 0; i < Lanes::kStep; ++i) {
        offers[i] = Lanes::kNoOffer;
        next[i] = static_cast<u16>(first + i + 1);
        previous[i] = static_cast<u16>(first + i - 1);
      }
    } while ((used_ += Lanes::kStep) < row + size);
    lanes_.previous[row] = lanes_.next[row + size - 1] = Lanes::kEnd;
    tasks_[count_] = &task;
    rows_[count_++] = {static_cast<u16>(row), static_cast<u16>(used_ - row)};
    return row;
  }

  const Table& pairs_;
  Buffer<Id>& out_;
  u32 count_ = 0, used_ = 0;  // rows and positions
  WordTask* tasks_[Lanes::kMostRows];
  Lanes::Row rows_[Lanes::kMostRows];
  Lanes lanes_;
};

}  // namespace toksmith
