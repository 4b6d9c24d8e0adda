// SentencePiece's normalizer: the longest rules of a charsmap, and its treatment of spaces.
#pragma once

#include "base/trie.h"
#include "normalizers/charsmap.h"
#include "text/editor.h"
#include "text/rewriter.h"

namespace toksmith {

class SentencePieceNormalizer final : public Rewriter {
 public:
  explicit SentencePieceNormalizer(const Image& image);

  Bytes rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const override;
  Bytes resume(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const override;
  bool starts_afresh(Bytes text, size_t at) const override;

 private:
  using Rule = Charsmap::Rule;

  Rule rule_at(Bytes text, size_t at) const;
  Rule find_rule(Bytes text, size_t at) const;
  void rewrite_from(Bytes text, size_t at, bool drops_space, Editor& editor) const;
  Bytes trimmed(Bytes normal) const;
  size_t last_space(Bytes text) const;
  Bytes lone_output(Bytes text, size_t at) const;

  Charsmap charsmap_;
  Trie kept_;
  Bytes marker_;  // what the next stage writes for a space, or nothing
  bool adds_prefix_, adds_suffix_;
  bool trims_;             // drops the spaces at the text's ends, and those after another
  bool has_plain_spaces_;  // a space before another is a space, and nothing more
  Rule ascii_[128];  // the rule for each of these characters, where no longer one starts with it
};

}  // namespace toksmith
