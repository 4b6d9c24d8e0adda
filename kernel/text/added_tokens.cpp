#include "text/added_tokens.h"

#include "text/utf8.h"

namespace toksmith {

AddedTokens::AddedTokens(const Image& image, const std::string& name)
    : nodes_(image.table<Node>(name + ".nodes")),
      labels_(image.table<u8>(name + ".labels")),
      openings_{image.table<u8>(name + ".first_bytes"), image.table<u8>(name + ".second_bytes")},
      traits_(image, "traits"),
      longest_(image.setting(name + ".longest")),
      all_special_(image.setting(name + ".all_special")) {}

AddedTokens::Found AddedTokens::longest_at(Bytes text, size_t start) const {
  Found found{nullptr, start};
  const Node* node = &nodes_[0];
  for (size_t at = start; at < text.size(); ++at) {
    const Bytes labels = labels_.subspan(node->first_child, node->children);
    const auto label = std::ranges::lower_bound(labels, text[at]);
    if (label == labels.end() || *label != text[at]) break;
    node = &nodes_[static_cast<size_t>(&*label - labels_.data())];
    if (node->id != kNoId) found = {node, at + 1};
  }
  return found;
}

bool AddedTokens::touches(Bytes text, Range range) const {
  for (size_t start = range.start - std::min(range.start, longest_); start <= range.end; ++start) {
    const Found found = longest_at(text, start);
    if (found.node && found.end >= range.start) return true;
  }
  return false;
}

AddedTokens::Search::Search(const AddedTokens& tokens, Bytes text, const Allowed& allowed)
    : tokens_(tokens), text_(text), allowed_(allowed) {
  const bool hopeless = tokens.longest_ == 0 || (tokens.all_special_ && allowed.none());
  at_ = hopeless ? text.size() : 0;
}

std::optional<AddedTokens::Match> AddedTokens::Search::next() {
  while (at_ < text_.size()) {
    const size_t start = backend().find_opening(text_, at_, tokens_.openings_);
    const auto [node, end] = tokens_.longest_at(text_, start);
    at_ = node ? end : start + 1;
    if (!node) continue;

    Range range{start, end};
    if (node->flags & kSpecial && !allowed_.contains(node->id)) continue;
    if (node->flags & kSingleWord && is_inside_word(range)) continue;
    if (node->flags & kLeftStrip) range.start = std::max(whitespace_start(start), last_end_);
    if (node->flags & kRightStrip) range.end = whitespace_end(end);
    if (range.start >= range.end) continue;  // all of it was swallowed by the token before
    last_end_ = range.end;
    return Match{range, node->id};
  }
  return std::nullopt;
}

bool AddedTokens::Search::is_inside_word(Range range) const {
  const auto in_word = [&](Character c) { return tokens_.traits_[c.code] & kWordCharacter; };
  return (range.start > 0 && in_word(character_before(text_, range.start))) ||
         (range.end < text_.size() && in_word(character_at(text_, range.end)));
}

size_t AddedTokens::Search::whitespace_start(size_t at) const {
  while (at > last_end_) {
    const Character character = character_before(text_, at);
    if (!(tokens_.traits_[character.code] & kWhitespace)) break;
    at -= character.size;
  }
  return at;
}

size_t AddedTokens::Search::whitespace_end(size_t at) {
  at = std::max(at, whitespace_end_);
  while (at < text_.size()) {
    const Character character = character_at(text_, at);
    if (!(tokens_.traits_[character.code] & kWhitespace)) break;
    at += character.size;
  }
  return whitespace_end_ = at;
}

}  // namespace toksmith
