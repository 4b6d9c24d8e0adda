// Tokens with the places that they came from.
#pragma once

#include <vector>

#include "engine/pipeline.h"
#include "text/text.h"

namespace toksmith {

// Each step adds tokens with ranges in its own input, and the step before it then moves them.
class Trace {
 public:
  static constexpr size_t kNoWord = ~size_t{0};

  struct Token {
    Id id;
    size_t word;
    Range bytes, characters;
    u32 leading_spaces, trailing_spaces;  // in characters
  };

  explicit Trace(const Pipeline& pipeline) : pipeline_(pipeline) {}

  const std::vector<Token>& tokens() const { return tokens_; }
  size_t size() const { return tokens_.size(); }

  void add_token(Id id, Bytes text, Range range);
  void add_word(std::span<const Id> ids, Bytes text, Range word);

  // These apply to the tokens from `first` on.
  void shift(size_t first, size_t bytes);
  void realign(size_t first, const Alignment& alignment);

  // Trims the ranges as the tokenizer asks, counts them in characters and adds the template.
  void finish(const Text& text, Bytes utf8, bool add_special);

 private:
  void trim(Token& token, Bytes text) const;

  const Pipeline& pipeline_;
  std::vector<Token> tokens_;
  size_t words_ = 0;
};

}  // namespace toksmith
