#include "engine/trace.h"

namespace toksmith {

void Trace::add_token(Id id, Bytes text, Range range) {
  Token token{id, words_++, range, {}, 0, 0};
  bool leading = true;
  for (size_t at = range.start; at < range.end;) {
    const Character character = character_at(text, at);
    const bool space = pipeline_.traits[character.code] & kWhitespace;
    leading &= space;
    token.leading_spaces += leading;
    token.trailing_spaces = space ? token.trailing_spaces + 1 : 0;
    at += character.size;
  }
  tokens_.push_back(token);
}

// The tokens spell the word, but for any bytes that the model dropped.
void Trace::add_word(std::span<const Id> ids, Bytes text, Range word) {
  const auto is_text = [](u8 byte) { return byte != ' '; };
  size_t at = word.start;
  for (const Id id : ids) {
    const Bytes piece = pipeline_.vocabulary[id];
    while (text[at] != piece[0]) ++at;
    const size_t start = at;
    for (const u8 byte : piece) {
      while (text[at++] != byte) continue;
    }
    const auto leading = std::find_if(piece.begin(), piece.end(), is_text) - piece.begin();
    const auto trailing = std::find_if(piece.rbegin(), piece.rend(), is_text) - piece.rbegin();
    tokens_.push_back(
        {id, words_, {start, at}, {}, static_cast<u32>(leading), static_cast<u32>(trailing)});
  }
  ++words_;
}

void Trace::shift(size_t first, size_t bytes) {
  for (Token& token : std::span(tokens_).subspan(first)) {
    token.bytes = {token.bytes.start + bytes, token.bytes.end + bytes};
  }
}

void Trace::realign(size_t first, const Alignment& alignment) {
  for (Token& token : std::span(tokens_).subspan(first))
    token.bytes = alignment.original(token.bytes);
}

void Trace::finish(const Text& text, Bytes utf8, bool add_special) {
  const std::vector<size_t> index = text.character_indexes();
  for (Token& token : tokens_) {
    if (pipeline_.trim != Trim::kNone) trim(token, utf8);
    // A token that holds part of a character covers all of it.
    size_t end = token.bytes.end;
    while (end > 0 && index[end] == index[end - 1]) ++end;
    token.characters = {index[token.bytes.start], index[end]};
  }
  if (!add_special) return;
  const auto from_template = [](Id id) { return Token{id, kNoWord, {}, {}, 0, 0}; };
  tokens_.insert(tokens_.begin(), pipeline_.before.size(), Token{});
  std::ranges::transform(pipeline_.before, tokens_.begin(), from_template);
  std::ranges::transform(pipeline_.after, std::back_inserter(tokens_), from_template);
}

void Trace::trim(Token& token, Bytes text) const {
  Range& range = token.bytes;
  const bool is_first = &token == &tokens_.front() || range.start == 0;
  const bool keeps_space =
      pipeline_.trim == Trim::kKeepPrefixSpace && is_first && token.leading_spaces == 1;
  for (u32 i = keeps_space; i < token.leading_spaces && range.size() > 0; ++i) {
    range.start += std::min<size_t>(character_at(text, range.start).size, range.size());
  }
  for (u32 i = 0; i < token.trailing_spaces && range.size() > 0; ++i) {
    range.end -= std::min<size_t>(character_before(text, range.end).size, range.size());
  }
}

}  // namespace toksmith
