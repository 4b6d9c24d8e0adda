// Patterns that cut a text into words, each in turn cutting the words of the one before.
#pragma once

#include <vector>

#include "model/seams.h"
#include "patterns/matcher.h"
#include "simd/words.h"
#include "steps/cutter.h"
#include "text/code_table.h"

namespace toksmith {

class Patterns {
 public:
  explicit Patterns(const Image& image);

  // Cuts a text that isn't empty into words, and those at their seams if there are any to look for.
  void cut(Bytes text, const Seams* seams, const Poll& poll, Characters& scratch,
           Words& words) const;

  // Lists the first pattern's matches in a text that isn't empty, though they may be.
  void find(Bytes text, Characters& scratch, Words& matches) const;

  Verdict between(char32_t left, char32_t right) const {
    return verdicts_[kinds_[left] * kind_count_ + kinds_[right]];
  }

 private:
  // A pattern, and what becomes of its matches. Each flag has all its bits set, or none.
  struct Step {
    explicit Step(const Image& image);

    void cut(Characters& text) const;
    void drop(Characters& text) const;

    std::unique_ptr<const Matcher> matcher;
    u16 cuts_before, cuts_between, cuts_after;  // a match; between is where another follows
    bool drops_matches, drops_gaps;
  };

  void read(Bytes text, Characters& scratch, Words& words) const;

  CodeTable kinds_;
  u32 kind_count_;
  bool has_echo_;  // a character that equals the one before has a symbol apart from its kind's
  std::span<const Verdict> verdicts_;
  std::vector<Step> steps_;
  bool needs_codes_, drops_ = false;
};

}  // namespace toksmith
