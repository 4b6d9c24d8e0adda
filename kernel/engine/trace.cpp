#include "engine/trace.h"

namespace toksmith {

void Trace::token(Id id, Bytes text, Range range) {
  add(id, text, range, false);
  ++words_;
}

void Trace::word(Bytes text, Range word) {
  ids_.clear();
  pieces_.clear();
  if (pipeline_.model_takes_bytes) {
    encoder_.encode(text, {&word, 1}, request_, ids_);
    pipeline_.model->locate(slice(text, word), ids_, how_, pieces_);
  } else {
    pipeline_.model->segment(slice(text, word), how_, pieces_);
  }
  for (const auto& [id, range] : pieces_) {
    add(id, text, {word.start + range.start, word.start + range.end}, pipeline_.model_takes_bytes);
    if (id < pipeline_.piece_spaces.size()) {
      const auto [leading, trailing] = pipeline_.piece_spaces[id];
      if (leading == Spaces::kAsText) continue;
      tokens_.back().leading_spaces = leading;
      tokens_.back().trailing_spaces = trailing;
    }
  }
  ++words_;
}

// Among bytes only a space is one; among characters, any whitespace and a space's spelling are.
void Trace::add(Id id, Bytes text, Range range, bool as_bytes) {
  // The byte tokens of an unknown run can each cover all of it, which is then read only once.
  if (!tokens_.empty() && tokens_.back().word == words_ && tokens_.back().bytes == range) {
    tokens_.emplace_back(tokens_.back()).id = id;
    return;
  }
  Token& token = tokens_.emplace_back(Token{id, words_, range});
  if (pipeline_.trim == Trim::kNone) return;
  bool leading = true;
  for (size_t at = range.start; at < range.end;) {
    const Character character = as_bytes ? Character{text[at], 1} : character_at(text, at);
    const bool space = as_bytes
                           ? character.code == ' '
                           : pipeline_.traits.is_whitespace(character) || character.code == U'Ġ';
    leading &= space;
    token.leading_spaces += leading;
    token.trailing_spaces = space ? token.trailing_spaces + 1 : 0;
    at += character.size;
  }
}

void Trace::shift(size_t mark, size_t bytes) {
  for (Token& token : std::span(tokens_).subspan(mark))
    token.bytes = {token.bytes.start + bytes, token.bytes.end + bytes};
}

void Trace::realign(size_t mark, const Alignment& alignment) {
  for (Token& token : std::span(tokens_).subspan(mark))
    token.bytes = alignment.original(token.bytes);
}

std::vector<Token> Trace::finish(const Text& text, Bytes utf8) {
  const std::vector<size_t> index = text.character_indexes();
  for (Token& token : tokens_) {
    trim(token, utf8);
    // A token that holds part of a character covers all of it.
    size_t end = token.bytes.end;
    while (end > 0 && index[end] == index[end - 1]) ++end;
    token.characters = {index[token.bytes.start], index[end]};
  }
  if (request_.add_special) {
    const auto from_template = [](Id id) { return Token{id, Token::kNoWord}; };
    tokens_.insert(tokens_.begin(), pipeline_.before.size(), Token{});
    std::ranges::transform(pipeline_.before, tokens_.begin(), from_template);
    std::ranges::transform(pipeline_.after, std::back_inserter(tokens_), from_template);
  }
  return std::move(tokens_);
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
