// Tokens with the places that they came from.
#pragma once

#include <vector>

#include "engine/sink.h"
#include "engine/word_encoder.h"
#include "text/text.h"

namespace toksmith {

struct Token {
  static constexpr size_t kNoWord = ~size_t{0};

  Id id;
  size_t word;
  Range bytes = {}, characters = {};
  Spaces spaces = {};  // counted only to be trimmed
};

class Trace final : public Sink {
 public:
  Trace(const Pipeline& pipeline, WordEncoder& encoder, const Request& request)
      : pipeline_(pipeline),
        encoder_(encoder),
        request_(request),
        how_(request.segmenting(pipeline)) {}

  void token(Id id, Bytes text, Range range) override;
  void word(Bytes text, Range word) override;

  bool keeps_ranges() const override { return true; }
  size_t mark() const override { return tokens_.size(); }
  void shift(size_t mark, size_t bytes) override;
  void realign(size_t mark, const Alignment& alignment) override;

  // Trims the ranges as the tokenizer asks, counts them in characters and adds the template.
  std::vector<Token> finish(const Text& text, Bytes utf8);

 private:
  Spaces count_spaces(Bytes text) const;
  void trim(Token& token, Bytes text) const;

  const Pipeline& pipeline_;
  WordEncoder& encoder_;
  const Request& request_;
  const Segmenting how_;
  std::vector<Token> tokens_;
  size_t words_ = 0;
  Buffer<Id> ids_;
  std::vector<Piece> pieces_;
};

}  // namespace toksmith
