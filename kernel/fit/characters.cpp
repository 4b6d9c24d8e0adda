#include "fit/characters.h"

#include <algorithm>

namespace toksmith::fit {

size_t Characters::line_end(Range range) const {
  return with_units([&](const auto* units) {
    const auto ends_line = [](auto unit) { return (unit == '\n') | (unit == '\r'); };
    constexpr size_t kRun = 32;  // compilers vectorize a run with no branch in it
    size_t at = range.start;
    for (; at + kRun <= range.end; at += kRun) {
      u8 found[kRun];
      for (size_t i = 0; i < kRun; ++i) found[i] = ends_line(units[at + i]);
      for (size_t i = 0; i < kRun; i += 8) {
        if (const u64 word = load<u64>(found + i)) return at + i + std::countr_zero(word) / 8;
      }
    }
    return static_cast<size_t>(std::find_if(units + at, units + range.end, ends_line) - units);
  });
}

size_t Characters::grapheme_end(size_t at) const {
  if (at == size_) return at;
  Graphemes::Cluster cluster = graphemes_.start((*this)[at]);
  while (++at < size_ && graphemes_.extend(cluster, (*this)[at])) {
  }
  return at;
}

size_t Characters::last_boundary(Range range) const {
  size_t at = range.end;
  while (at > range.start && !parts_at(at)) --at;
  for (size_t end; at < range.end && (end = grapheme_end(at)) <= range.end;) at = end;
  return at;
}

char32_t Characters::surrogate(size_t at) const {
  const auto starts_pair = [&](size_t i) {
    return i + 1 < size_ && are_paired(unit(i), unit(i + 1));
  };
  if (starts_pair(at)) return paired_code(unit(at), unit(at + 1));
  return at > 0 && starts_pair(at - 1) ? U'\u0300' : unit(at);
}

}  // namespace toksmith::fit
