#include "fit/chunker.h"

#include <algorithm>
#include <cmath>

namespace toksmith::fit {
namespace {

// The last break of a rank is taken if it leaves the chunk this full. An earlier one is taken only
// to keep whole the paragraph, line, sentence or word that it starts.
struct Preference {
  Rank rank;
  double fill;
  bool keeps_whole;
};

constexpr Preference kPreferences[] = {
    {Rank::kHeading, 0, false},       {Rank::kParagraph, 0.7, true}, {Rank::kStanza, 0.92, false},
    {Rank::kLine, 0.8, true},         {Rank::kSentence, 0.5, true},  {Rank::kWord, 0.5, true},
    {Rank::kPunctuation, 0.5, false},
};

constexpr double kMostRate = 8;  // beyond this, a stretch says little about the next
constexpr size_t kShort = 100;   // characters that are cheap to count again
constexpr size_t kPatience = 8;  // breaks that are tried one by one, before the steps back double

}  // namespace

Chunker::Chunker(const Characters& text, Count count, size_t room, size_t overlap)
    : breaks_(text), count_(std::move(count)), room_(room), overlap_(overlap) {
  for (const auto [start, end] : breaks_.code_blocks()) {
    // A fence can cost less with its line end than without.
    const Range choices[] = {{start, end}, {start, text.grapheme_end(end)}};
    const auto found = std::ranges::find_if(choices, [&](Range r) { return count_(r) <= room_; });
    if (found != std::end(choices)) blocks_.push_back(*found);
  }
}

std::optional<Chunker::Counted> Chunker::next(Range repeated) {
  const auto [start, done] = repeated;
  const Characters& text = breaks_.text();
  const std::optional<Range> block = block_around(done + 1);
  const size_t least = block ? block->end : text.grapheme_end(done);
  const auto up_to = [&](size_t limit) {
    const Range range{start, std::max(least, best_break({done, std::max(limit, least)}))};
    return Counted{range, count(range)};
  };

  // The first guess is a break too, since it is often the right one, and is then counted once.
  Counted chunk = up_to(std::min(start + static_cast<size_t>(rate_ * room_), text.size()));
  const size_t limit = reach(chunk);
  const bool is_last = text.size() - limit < kShort && count({start, text.size()}) <= room_;
  chunk = up_to(is_last ? text.size() : limit);
  for (size_t failures = 0; chunk.tokens > room_; ++failures) {
    if (chunk.range.end == least) return {};
    const size_t step = size_t{1} << (std::max(failures, kPatience) - kPatience);
    chunk = up_to(chunk.range.end - std::min(step, chunk.range.end));
  }
  rate_ = std::min(static_cast<double>(chunk.range.size()) / (chunk.tokens + 1), kMostRate);
  return chunk;
}

size_t Chunker::count(Range range) {
  for (const Counted& known : recent_) {
    if (known.range.start == range.start && known.range.end == range.end) return known.tokens;
  }
  const size_t tokens = count_(range);
  recent_[counts_++ % std::size(recent_)] = {range, tokens};
  return tokens;
}

// Where the known range would end if it cost two to four tokens too many. A short step counts only
// what it adds or takes off, less a token for the word that it splits.
size_t Chunker::reach(Counted known) {
  const size_t start = known.range.start, size = breaks_.text().size() - start;
  const double aim = static_cast<double>(room_) + 3;
  size_t at = known.range.size(), low = 0, high = size + 1;
  double used = static_cast<double>(known.tokens), rate = at / std::max(used, 1.0);
  while (std::abs(aim - used) > 1) {
    (used < aim ? low : high) = at;
    if (high - low <= 1) return start + std::min(high, size);
    const double furthest = std::min<double>(2 * at + aim * kMostRate, size);
    auto to = static_cast<size_t>(std::clamp(at + (aim - used) * rate, 0.0, furthest));
    if (to <= low || to >= high) to = high > size ? at + 1 : (low + high) / 2;
    const Range between{start + std::min(at, to), start + std::max(at, to)};
    if (to <= kShort || 2 * between.size() > to) {
      used = static_cast<double>(count({start, start + to}));
      rate = to / std::max(used, 1.0);
    } else {
      const double tokens = std::max(count_(between), size_t{1}) - 1.0;
      used += at < to ? tokens : -tokens;
      rate = between.size() / std::max(tokens, 0.5);
    }
    at = to;
  }
  return start + at;
}

size_t Chunker::best_break(Range window) {
  if (const auto block = block_around(window.end))
    window.end = std::max(window.start, block->start);
  for (const auto [rank, fill, keeps_whole] : kPreferences) {
    const size_t cut = breaks_.last(rank, window);
    if (cut == window.start) continue;
    if (cut - window.start >= fill * window.size()) return cut;
    if (keeps_whole && stays_whole(rank, cut, window)) return cut;
  }
  return breaks_.text().last_boundary(window);
}

// Whether the unit that runs from `start` to past the window fits in the next chunk. Its length
// mostly tells, and a wrong answer costs no more than a worse cut.
bool Chunker::stays_whole(Rank rank, size_t start, Range window) {
  const size_t too_far = start + 2 * window.size() + kShort;
  const size_t end = breaks_.first(rank, {window.end, std::min(too_far, breaks_.text().size())});
  if (end - start < 0.8 * window.size()) return true;
  return end < too_far && count({start, end}) <= room_ - overlap_;
}

std::optional<Range> Chunker::block_around(size_t at) const {
  const auto block = std::ranges::upper_bound(blocks_, at, {}, &Range::end);
  if (block == blocks_.end() || block->start >= at) return {};
  return *block;
}

}  // namespace toksmith::fit
