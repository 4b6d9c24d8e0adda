#include "fit/breaks.h"

#include <algorithm>

namespace toksmith::fit {

size_t Breaks::last(Rank rank, Range range) const {
  const size_t first_visible = text_.skip_spaces(range);
  const size_t line = last_between_lines(std::max(rank, Rank::kLine), {first_visible, range.end});
  for (size_t at = range.end; rank < Rank::kLine && at > line; --at) {
    const size_t word_end = text_.skip_spaces_back({line, at});
    if (rank_in_line(at, word_end) >= rank) {
      while (at > word_end && !text_.parts_at(at)) --at;
      if (at > line && text_.parts_at(at)) return at;
    }
    at = std::max(word_end, line + 1);
  }
  return line > first_visible ? line : range.start;
}

size_t Breaks::first(Rank rank, Range range) const {
  size_t word_end = range.start;
  for (size_t at = range.start; at < range.end; ++at) {
    Rank found = outline_.ranks[at];
    if (rank < Rank::kLine && at > 0) {
      if (!text_.is(kSpace, at - 1)) word_end = at;
      found = std::max(found, rank_in_line(at, word_end));
    }
    if (found >= rank && text_.parts_at(at)) return at;
  }
  return range.end;
}

size_t Breaks::last_between_lines(Rank rank, Range range) const {
  constexpr size_t kRun = 32;  // compilers vectorize the maximum of a run
  const auto best_up_to = [&](size_t end) {
    u8 best = 0;
    for (size_t i = 0; i < kRun; ++i)
      best = std::max(best, static_cast<u8>(outline_.ranks[end + 1 - kRun + i]));
    return Rank{best};
  };
  size_t at = range.end;
  while (at >= range.start + kRun && best_up_to(at) < rank) at -= kRun;
  while (at > range.start && !(outline_.ranks[at] >= rank && text_.parts_at(at))) --at;
  return at;
}

// Only spaces lie between `word_end` and `at`.
Rank Breaks::rank_in_line(size_t at, size_t word_end) const {
  if (at == text_.size()) return Rank::kSentence;
  const bool is_spaced = word_end < at || text_.is(kSpace, at);
  if (!is_spaced && (!text_.is(kPunctuation, at - 1) || text_.is(kEndsSentence | kCloses, at)))
    return Rank::kGrapheme;
  if (ends_sentence(word_end, is_spaced)) return Rank::kSentence;
  return is_spaced || text_.is(kEndsWord, at - 1) ? Rank::kWord : Rank::kPunctuation;
}

bool Breaks::ends_sentence(size_t word_end, bool is_spaced) const {
  constexpr size_t kMostClosers = 3;
  size_t at = word_end;
  while (at > 0 && word_end - at < kMostClosers && text_.is(kCloses, at - 1)) --at;
  if (at == 0 || !text_.is(kEndsSentence, at - 1)) return false;
  if (text_[at - 1] >= 0x80) return true;
  // ASCII's marks also stand inside numbers and addresses, and end "e.g." and "U.S."
  return is_spaced && !(at >= 3 && text_[at - 3] == '.' && text_[at - 2] >= 'A');
}

}  // namespace toksmith::fit
