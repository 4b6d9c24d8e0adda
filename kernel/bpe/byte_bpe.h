// Byte-level BPE. The plain rule: start from a word's bytes, and join the adjacent pair with the
// lowest rank, the leftmost such, until no pair has a rank.
#pragma once

#include <atomic>

#include "base/piece_table.h"
#include "bpe/join_table.h"
#include "bpe/lockstep_merge.h"
#include "bpe/whole_characters.h"
#include "bpe/word_table.h"

namespace toksmith {

class ByteBpe final : public Model {
 public:
  explicit ByteBpe(const Image& image);
  ~ByteBpe() override { delete every_join_.load(); }

  void segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const override;
  void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const override;
  bool never_joins() const override { return longest_piece_ <= 1; }

 private:
  static constexpr size_t kGroup = 128;
  static constexpr size_t kFewWords = 4;  // too few to merge in lockstep

  using Mergers = LockstepMergers<PairTable>;

  bool add_if_short(WordTask& task, Mergers& mergers) const;
  size_t take_whole_words(std::span<WordTask> tasks, Buffer<Id>& out, WordTask** others) const;
  void locate(Bytes word, std::span<const Id> ids, std::vector<Piece>& out) const;
  bool has_byte(u8 byte) const { return pairs_.id(byte) != kNoId; }
  bool has_all(Bytes word) const;
  std::vector<u8> known_bytes(Bytes word) const;
  void merge_any(Bytes word, Buffer<Id>& out, const Poll& poll) const;
  void merge(Bytes word, Buffer<Id>& out, const Poll& poll) const;
  void merge_by_heap(Bytes word, const Segmenting& how, Buffer<Id>& out) const;
  void merge_with_dropout(Bytes word, const Segmenting& how, Buffer<Id>& out) const;
  const JoinTable::Tables& every_join() const;
  JoinTable::Tables compile_every_join() const;

  PieceTable pieces_;
  PairTable pairs_;
  WholeCharacters characters_;
  WordTable words_;
  size_t longest_piece_;
  bool has_every_byte_;

  // Dropout meets pairs that `pairs_` lacks. Few callers want it, so its table is built on demand.
  bool is_ranked_;
  std::span<const Id> merge_list_;
  mutable std::atomic<const JoinTable::Tables*> every_join_ = nullptr;
};

}  // namespace toksmith
