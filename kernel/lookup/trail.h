// For each place in a word, the last step of the path that has been chosen to reach it.
//
// Every path passes through a place that no piece spans, so what lies before one is settled and
// can be forgotten. Ordinary text has such a place every few bytes, and needs no allocation.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/bits.h"

namespace toksmith {

template <class Score>
class Trail {
 public:
  struct Step {
    Score score;  // of the whole path
    Id id;
    u32 size;  // 0 where no path has come
  };

  Trail() { steps_[0] = {}; }
  Trail(const Trail&) = delete;

  // The furthest place that a step has reached.
  size_t frontier() const { return frontier_; }
  bool is_reached(size_t place) { return place == origin_ || (*this)[place].size > 0; }

  Step& operator[](size_t place) { return steps_[place - origin_]; }

  Step& reach(size_t place) {
    if (place - origin_ >= steps_.size()) [[unlikely]]
      grow(2 * (place - origin_));
    while (frontier_ < place) (*this)[++frontier_] = {};
    return (*this)[place];
  }

  // Subtracts the score at a place from all the scores from there on.
  void rebase(size_t from) {
    const Score offset = (*this)[from].score;
    for (size_t place = from; place <= frontier_; ++place) (*this)[place].score -= offset;
  }

  // Calls `take(id, range)` for each step of the path to the frontier, and starts anew from there.
  template <class Take>
  void settle(Take& take) {
    // Each step of the path moves from its end to its start, so that it can be read forwards.
    Step moving = (*this)[frontier_];
    const Score score = moving.score;
    for (size_t place = frontier_; place > origin_;)
      std::swap(moving, (*this)[place -= moving.size]);
    for (size_t place = origin_; place < frontier_; place += (*this)[place].size)
      take((*this)[place].id, Range{place, place + (*this)[place].size});
    origin_ = frontier_;
    steps_[0].score = score;
  }

 private:
  TOKSMITH_NOINLINE void grow(size_t size) {
    std::vector<Step> larger(size);
    std::copy_n(steps_.begin(), frontier_ - origin_ + 1, larger.begin());
    steps_ = many_ = std::move(larger);
  }

  Step few_[256];
  std::vector<Step> many_;
  std::span<Step> steps_ = few_;
  size_t origin_ = 0, frontier_ = 0;
};

}  // namespace toksmith
