#include "engine/trace.h"

namespace toksmith {

Trace::Trace(const Pipeline& pipeline, WordEncoder& encoder, const Request& request,
             Buffer<Token>& out)
    : pipeline_(pipeline), encoder_(encoder), request_(request), tokens_(out) {
  add_template(pipeline.before);
  first_ = tokens_.size();
  encoder.start(request, located_);
}

void Trace::token(Id id, Bytes text, Range range) {
  tokens_.push_back({id, words_++, range});
  if (pipeline_.trim != Trim::kNone) spaces_.push_back(count_spaces(slice(text, range)));
}

void Trace::words(Bytes text, std::span<const Range> words) {
  for (const Range word : words) encoder_.add(slice(text, word));
  take_located(text, words, [](size_t) { return false; });
}

void Trace::words(const Words& words) {
  encoder_.add(words);
  take_located(words.text, words, [&](size_t at) { return words.is_seam(at); });
}

template <class Ranges, class IsSeam>
void Trace::take_located(Bytes text, const Ranges& words, IsSeam is_seam) {
  encoder_.finish();
  Token* end = tokens_.room_for(located_.size() / Located::kNumbers);
  size_t word = 0, number = words_;
  for (size_t at = 0; at < located_.size(); at += Located::kNumbers) {
    const auto token = load<Located>(&located_[at]);
    const Range whole = words[word], range{whole.start + token.start, whole.start + token.end};
    *end = {token.id, number, range};
    end += token.id != Located::kNothing;
    number += token.ends_word & !is_seam(whole.end);
    word += token.ends_cached_word;
    if (pipeline_.trim == Trim::kNone || token.id == Located::kNothing) continue;
    const Spaces spaces =
        token.id < pipeline_.piece_spaces.size() ? pipeline_.piece_spaces[token.id] : Spaces{};
    spaces_.push_back(spaces.leading == Spaces::kAsText ? count_spaces(slice(text, range))
                                                        : spaces);
  }
  words_ = number;
  tokens_.end_at(end);
  located_.clear();
}

void Trace::add_template(std::span<const Id> ids) {
  if (!request_.add_special) return;
  for (const Id id : ids) tokens_.push_back({id, Token::kNoWord});
}

// Any whitespace counts, and so does a space's byte-level spelling.
Spaces Trace::count_spaces(Bytes text) const {
  Spaces spaces{};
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
  if (bytes == 0) return;
  for (Token& token : std::span(tokens_).subspan(mark))
    token.bytes = {token.bytes.start + bytes, token.bytes.end + bytes};
}

void Trace::realign(size_t mark, const Alignment& alignment) {
  if (alignment.moves_nothing()) return;
  for (Token& token : std::span(tokens_).subspan(mark))
    token.bytes = alignment.original(token.bytes);
}

void Trace::finish(const Text& text, Bytes utf8) {
  const std::span<Token> own = std::span(tokens_).subspan(first_);
  for (size_t i = 0; i < spaces_.size(); ++i) trim(own, i, utf8);
  if (backend().find_at_least(utf8, 0, 0x80) == utf8.size()) {
    for (Token& token : own) token.characters = token.bytes;
  } else {
    const std::vector<size_t> index = text.character_indexes();
    for (Token& token : own) {
      // A token that holds part of a character covers all of it.
      size_t end = token.bytes.end;
      while (end > 0 && index[end] == index[end - 1]) ++end;
      token.characters = {index[token.bytes.start], index[end]};
    }
  }
  add_template(pipeline_.after);
}

// A space that was put before a word is not in the text: it borrows the place of the word's first
// character. So only whitespace goes from a token's start, and only if the next token lacks it.
void Trace::trim(std::span<Token> tokens, size_t at, Bytes text) const {
  Range& range = tokens[at].bytes;
  const Spaces spaces = spaces_[at];
  const bool is_borrowed = at + 1 < tokens.size() && tokens[at + 1].bytes.start == range.start;
  const bool is_first = at == 0 || range.start == 0;
  const bool keeps_space =
      pipeline_.trim == Trim::kKeepPrefixSpace && is_first && spaces.leading == 1;
  for (u32 i = keeps_space; i < spaces.leading && range.size() > 0 && !is_borrowed; ++i) {
    const Character first = character_at(text, range.start);
    if (!pipeline_.traits.is_whitespace(first)) break;
    range.start += std::min<size_t>(first.size, range.size());
  }
  for (u32 i = 0; i < spaces.trailing && range.size() > 0; ++i) {
    range.end -= std::min<size_t>(character_before(text, range.end).size, range.size());
  }
}

}  // namespace toksmith
