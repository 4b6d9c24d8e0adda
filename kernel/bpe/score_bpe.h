// BPE as SentencePiece has it: every character takes part in merging, with a piece or without, and
// only what is left with none becomes bytes or unknown.
//
// After the ids come symbols for the characters that only longer pieces have, and then one for all
// other characters. No merge has that one, a user-defined piece or a control piece.
#pragma once

#include "base/id_set.h"
#include "bpe/character_bpe.h"

namespace toksmith {

class ScoreBpe final : public CharacterBpe {
 public:
  explicit ScoreBpe(const Image& image);

 private:
  // sentencepiece's limits: on the user-defined pieces that it sees at one place, and on how deep
  // it splits unused ones.
  static constexpr size_t kMostMatches = 64, kDeepestSplit = 100;

  void tokenize(Bytes word, SegmentMerger& merger, Output& out) const override;
  size_t spell_plainly(Bytes word, Symbol* out) const override;
  bool must_split(std::span<const Id> ids) const override;
  template <class Emit>
  void merge(Bytes word, Range range, SegmentMerger& merger, Emit emit) const;
  Trie::Match symbol_at(Bytes text, const Segmenting& how) const;
  void give(Bytes word, Piece piece, const Segmenting& how, size_t depth, Output& out) const;
  void give_unknown(Bytes word, Range range, Output& out) const;

  Trie characters_, user_defined_;
  IdSet unused_;
  Symbol id_count_, other_character_;
};

}  // namespace toksmith
