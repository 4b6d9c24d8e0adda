#include "fit/breaks.h"

#include <algorithm>

namespace toksmith::fit {
namespace {

// A break inside a line is at or after a character with one of these roles.
u8 signs_of(Rank rank) {
  if (rank == Rank::kSentence) return kEndsSentence;
  return kEndsSentence | kSpace | kEndsWord | (rank == Rank::kWord ? 0 : kPunctuation);
}

}  // namespace

size_t Breaks::last(Rank rank, Range range) const {
  const size_t visible = text_.skip_spaces(range);
  const size_t line = last_between_lines(std::max(rank, Rank::kLine), {visible, range.end});
  size_t end = std::min(range.end + 1, text_.size());
  while (rank < Rank::kLine && (end = text_.find_back(signs_of(rank), {line, end})) > line) {
    const auto [found, gap] = break_at(--end, range.end);
    if (found < rank || gap.start > range.end) continue;
    for (size_t at = gap.end; at >= gap.start && at > line; --at) {
      if (text_.parts_at(at)) return at;
    }
  }
  return line > visible ? line : range.start;
}

size_t Breaks::first(Rank rank, Range range) const {
  const Rank* const ranks = outline_.ranks.get();
  const auto is_enough = [least = std::max(rank, Rank::kLine)](Rank each) { return each >= least; };
  const size_t line = std::find_if(ranks + range.start, ranks + range.end, is_enough) - ranks;
  size_t at = std::max<size_t>(range.start, 1) - 1;
  for (; rank < Rank::kLine && (at = text_.find(signs_of(rank), {at, line})) < line; ++at) {
    const auto [found, gap] = break_at(at, at);
    if (found >= rank && gap.start <= line) return std::max(gap.start, range.start);
  }
  return line;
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

// The break that a space or a mark makes, with its spaces up to `limit`.
Breaks::Break Breaks::break_at(size_t sign, size_t limit) const {
  constexpr size_t kMostClosers = 3;
  const auto gap = [&](size_t start) { return Range{start, text_.skip_spaces({start, limit})}; };
  if (text_.is(kSpace, sign)) return {Rank::kWord, gap(sign)};

  size_t end = sign + 1;
  while (end < text_.size() && end - sign <= kMostClosers && text_.is(kCloses, end)) ++end;
  if (end < text_.size() && text_.is(kEndsSentence, end)) return {Rank::kGrapheme, {end, end}};
  // ASCII's marks also stand inside numbers and addresses, and at the end of "e.g." and "U.S."
  const bool is_spaced = end == text_.size() || text_.is(kSpace, end);
  const bool is_abbreviation = sign >= 2 && text_[sign - 2] == '.' && text_[sign - 1] >= 'A';
  if (text_.is(kEndsSentence, sign) && (text_[sign] >= 0x80 || (is_spaced && !is_abbreviation)))
    return {Rank::kSentence, gap(end)};
  return {text_.is(kEndsWord, sign) ? Rank::kWord : Rank::kPunctuation, gap(end)};
}

}  // namespace toksmith::fit
