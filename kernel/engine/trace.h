// Tokens with the places that they came from.
#pragma once

#include "engine/word_encoder.h"
#include "text/text.h"

namespace toksmith {

struct Token {
  static constexpr size_t kNoWord = ~size_t{0};

  size_t id, word;
  Range bytes = {}, characters = {};
};

class Trace final : public Sink {
 public:
  // The encoder writes tokens in the form of `Located`. The wrapping's first ids are added at once.
  Trace(const Pipeline& pipeline, WordEncoder& encoder, const Request& request, Buffer<Token>& out);

  bool is_cached() const override { return true; }
  bool takes_segments() const override { return !pipeline_.drafter; }
  void token(Id id, Bytes text, Range range) override;
  void word(Bytes text, Range word) override { words(text, {&word, 1}); }
  void words(Bytes text, std::span<const Range> words) override;
  void words(const Words& words) override;

  bool keeps_ranges() const override { return true; }
  size_t mark() const override { return tokens_.size(); }
  void shift(size_t mark, size_t bytes) override;
  void realign(size_t mark, const Alignment& alignment) override;

  // Trims the ranges as the tokenizer asks, counts them in characters and ends the wrapping.
  void finish(const Text& text, Bytes utf8);

 private:
  template <class Ranges, class IsSeam>
  void take_located(Bytes text, const Ranges& words, IsSeam is_seam);
  void add_template(std::span<const Id> ids);
  Spaces count_spaces(Bytes text) const;
  void trim(std::span<Token> tokens, size_t at, Bytes text) const;

  const Pipeline& pipeline_;
  WordEncoder& encoder_;
  const Request& request_;
  Buffer<Token>& tokens_;
  size_t first_;  // after the wrapping's
  size_t words_ = 0;
  Buffer<u32> located_;
  Buffer<Spaces> spaces_;  // of each token, if they are to be trimmed
};

}  // namespace toksmith
