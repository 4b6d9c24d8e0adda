// All the words as one sequence of symbols, in which neighbours can be joined in constant time.
//
// A symbol keeps its position for ever. Joining leaves a gap after it, whose first and last cells
// hold the gap's length, so that a step in either direction skips it.
#pragma once

#include "base/errors.h"
#include "training/word_counts.h"

namespace toksmith {

class Symbols {
 public:
  // Joins with nothing. It stands around each word, and for whatever has no piece.
  static constexpr Id kWall = (Id{1} << 31) - 1;

  Symbols() { push(kWall); }

  void push(Id symbol) {
    if (cells_.size() >= kWall)
      throw BadArgument("the distinct words have over 2 GB of text; set max_memory");
    if (cells_.size() % 64 == 0) blocks_.push_back({0, counts_.size()});
    cells_.push_back(symbol);
  }

  void end_word(u64 count) {
    total_ += count * (size() - word_start_);
    push(kWall);
    blocks_.end()[-1].word_ends |= u64{1} << (cells_.size() - 1) % 64;
    counts_.push_back(count);
    word_start_ = size();
  }

  u32 size() const { return static_cast<u32>(cells_.size()); }
  u64 total() const { return total_; }  // of the symbols pushed, each times its word's count

  // In a gap, this is no symbol's id.
  Id operator[](u32 at) const { return cells_[at]; }
  u32 next(u32 at) const { return at + 1 + gap_at(at + 1); }
  u32 previous(u32 at) const { return at - 1 - gap_at(at - 1); }

  // How often the word around this position occurs.
  const u64& count(u32 at) const {
    const Block& block = blocks_[at / 64];
    return counts_[block.words_before + std::popcount(block.word_ends & low_bits(at % 64))];
  }

  // Calls `visit(symbol, next symbol, position, count)` for each but the walls, in order.
  void each(const Poll& poll, auto visit) const {
    u32 steps = 0, word = 0;
    for (u32 at = 1, after; at < size(); at = after) {
      if (++steps % 65536 == 0) poll();
      if (cells_[at] == kWall) {
        word += blocks_[at / 64].word_ends >> at % 64 & 1;
        after = at + 1;
      } else {
        after = next(at);
        visit(cells_[at], cells_[after], at, counts_[word]);
      }
    }
  }

  TOKSMITH_INLINE void fetch(u32 at) const {
    prefetch(&cells_[at]);
    prefetch(&blocks_[at / 64]);
  }

  // Makes `product` of the symbol at `at` and the next.
  void join(u32 at, Id product) {
    const u32 right = next(at), end = next(right);
    cells_[at] = product;
    cells_[at + 1] = cells_[right] = cells_[end - 1] = kGap | (end - at - 1);
  }

 private:
  static constexpr u32 kGap = u32{1} << 31;
  struct Block {  // of 64 cells
    u64 word_ends, words_before;
  };

  u32 gap_at(u32 at) const { return cells_[at] & kGap ? cells_[at] ^ kGap : 0; }

  Buffer<u32> cells_;
  Buffer<Block> blocks_;
  Buffer<u64> counts_;
  u32 word_start_ = 1;
  u64 total_ = 0;
};

}  // namespace toksmith
