// BPE over characters as Hugging Face's tokenizers has it: a character with no piece is replaced or
// dropped first, and what replaces it then merges like any other symbol.
#pragma once

#include "bpe/character_bpe.h"

namespace toksmith {

class MergeBpe final : public CharacterBpe {
 public:
  explicit MergeBpe(const Image& image);

 private:
  void tokenize(Bytes word, SegmentMerger& merger, Output& out) const override;
  size_t spell_plainly(Bytes word, Symbol* out) const override;
  bool has_bytes(Bytes text) const;

  Trie characters_[2][2];  // by whether the character has the prefix, and the suffix
  Trie whole_words_;
  Bytes prefix_, suffix_;
  bool fuses_unknown_;
};

}  // namespace toksmith
