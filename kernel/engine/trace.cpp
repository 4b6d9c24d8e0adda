#include "engine/trace.h"

namespace toksmith {

void Trace::token(Id id, Bytes text, Range range) {
  tokens_.push_back({id, words_++, range, {}, count_spaces(slice(text, range))});
}

void Trace::word(Bytes text, Range word) {
  const Bytes bytes = slice(text, word);
  ids_.clear();
  pieces_.clear();
  if (pipeline_.model_takes_bytes) {  // then the cached ids tell where the tokens lie
    encoder_.encode(text, {&word, 1}, request_, ids_);
    pipeline_.model->locate(bytes, ids_, how_, pieces_);
  } else {
    pipeline_.model->segment(bytes, how_, pieces_);
  }
  for (const auto& [id, range] : pieces_) {
    Spaces spaces = id < pipeline_.piece_spaces.size() ? pipeline_.piece_spaces[id] : Spaces{};
    if (spaces.leading == Spaces::kAsText) spaces = count_spaces(slice(bytes, range));
    tokens_.push_back({id, words_, {word.start + range.start, word.start + range.end}, {}, spaces});
  }
  ++words_;
}

// Any whitespace counts, and so does a space's byte-level spelling.
Spaces Trace::count_spaces(Bytes text) const {
  Spaces spaces{};
  if (pipeline_.trim == Trim::kNone) return spaces;
  bool leading = true;
  for (size_t at = 0; at < text.size();) {
    const Character character = character_at(text, at);
    const bool space = pipeline_.traits.is_whitespace(character) || character.code == U'Ġ';
    leading &= space;
    spaces.leading += leading;
    spaces.trailing = space ? spaces.trailing + 1 : 0;
    at += character.size;
  }
  return spaces;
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
      pipeline_.trim == Trim::kKeepPrefixSpace && is_first && token.spaces.leading == 1;
  for (u32 i = keeps_space; i < token.spaces.leading && range.size() > 0; ++i) {
    range.start += std::min<size_t>(character_at(text, range.start).size, range.size());
  }
  for (u32 i = 0; i < token.spaces.trailing && range.size() > 0; ++i) {
    range.end -= std::min<size_t>(character_before(text, range.end).size, range.size());
  }
}

}  // namespace toksmith
