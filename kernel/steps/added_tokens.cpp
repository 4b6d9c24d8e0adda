#include "steps/added_tokens.h"

namespace toksmith {

AddedTokens::AddedTokens(const Image& image)
    : trie_(image.table<Trie::Node>("trie")),
      tokens_(image.table<Token>("tokens")),
      openings_{image.table<u8>("first_bytes"), image.table<u8>("later_bytes"),
                image.setting("distance")},
      traits_(image),
      longest_(image.setting("longest")),
      all_special_(image.setting("all_special")) {}

bool AddedTokens::touches(Bytes text, Range range) const {
  for (size_t start = range.start - std::min(range.start, longest_); start <= range.end; ++start) {
    const size_t size = trie_.longest(text.subspan(start)).size;
    if (size > 0 && start + size >= range.start) return true;
  }
  return false;
}

std::optional<AddedTokens::Match> AddedTokens::Search::next(const Poll& poll) {
  while (at_ < text_.size()) {
    if (++tries_ == 0) poll();
    const size_t start = backend().find_opening(text_, at_, tokens_.openings_);
    const Trie::Match found = tokens_.trie_.longest(text_.subspan(start));
    at_ = start + std::max<size_t>(found.size, 1);
    if (found.size == 0) continue;

    const auto [id, flags] = tokens_.tokens_[found.value];
    Range range{start, at_};
    if (flags & kSpecial && !allowed_.contains(id)) {
      if (!allowed_.none()) at_ = start + 1;
      continue;
    }
    if (flags & kSingleWord && is_inside_word(range)) continue;
    if (flags & kLeftStrip) {
      range.start =
          std::max(tokens_.traits_.whitespace_start(text_, {last_end_, start}), last_end_);
    }
    if (flags & kRightStrip) {
      range.end = whitespace_end_ =
          tokens_.traits_.whitespace_end(text_, std::max(at_, whitespace_end_));
    }
    if (range.start >= range.end) continue;  // all of it was swallowed by the token before
    last_end_ = range.end;
    return Match{range, id};
  }
  return std::nullopt;
}

bool AddedTokens::Search::is_inside_word(Range range) const {
  const Traits& traits = tokens_.traits_;
  return (range.start > 0 && traits.is_in_word(character_before(text_, range.start))) ||
         (range.end < text_.size() && traits.is_in_word(character_at(text_, range.end)));
}

}  // namespace toksmith
