// Byte-level BPE. The plain rule: start from a word's bytes, and join the adjacent pair with the
// lowest rank, the leftmost such, until no pair has a rank.
#pragma once

#include <atomic>

#include "base/piece_table.h"
#include "bpe/join_table.h"
#include "bpe/lockstep_merge.h"
#include "bpe/whole_characters.h"

namespace toksmith {

class ByteBpe final : public Model {
 public:
  // A slot of the word table is some bits of the word's hash above its id.
  static u32 word_tag(u64 hash) { return static_cast<u32>(hash) & ~kNoSymbol; }

  explicit ByteBpe(const Image& image);
  ~ByteBpe() override { delete every_join_.load(); }

  void segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const override;
  void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const override;
  bool never_joins() const override { return longest_piece_ <= 1; }

 private:
  static constexpr size_t kGroup = 64;

  using Mergers = LockstepMergers<PairTable>;

  bool add_if_short(WordTask& task, Mergers& mergers) const;
  void guess_whole_words(std::span<const WordTask> tasks, Id* guesses) const;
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
  std::span<const u32> words_;  // the pieces that are the whole answer for their own bytes
  PerfectHash word_slots_;
  u64 word_seed_;
  size_t longest_piece_;
  bool has_every_byte_;

  // Dropout meets pairs that `pairs_` lacks. Few callers want it, so its table is built on demand.
  bool is_ranked_;
  std::span<const Id> merge_list_;
  mutable std::atomic<const JoinTable::Tables*> every_join_ = nullptr;
};

}  // namespace toksmith
