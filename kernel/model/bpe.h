// Byte-level BPE. The plain rule: start from a word's bytes, and join the adjacent pair with the
// lowest rank, the leftmost such, until no pair has a rank.
#pragma once

#include <functional>

#include "base/poll.h"
#include "model/lockstep_merge.h"
#include "model/vocabulary.h"

namespace toksmith {

class Bpe {
 public:
  // A slot of the word table is some bits of the word's hash above its id.
  static u32 word_tag(u64 hash) { return static_cast<u32>(hash) & ~kNoSymbol; }

  Bpe(const Image& image, const Vocabulary& vocabulary);

  // Appends each word's ids, in any order, and notes in its task where they are. No word is empty.
  void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const;

  // Appends a word's ids, as if the pieces for which `banned` holds were absent. Single bytes
  // never are.
  void encode_without(Bytes word, const std::function<bool(Id)>& banned, Buffer<Id>& out,
                      const Poll& poll) const;

  bool has_byte(u8 byte) const { return pairs_.id(byte) != kNoId; }
  bool has_every_byte() const { return has_every_byte_; }

  // Whether each byte has its id whatever is around it.
  bool never_joins() const { return longest_piece_ <= 1; }

 private:
  static constexpr size_t kShort = 64, kGroup = 64;

  void guess_whole_words(std::span<const WordTask> tasks, Id* guesses) const;
  bool has_all(Bytes word) const;
  std::vector<u8> known_bytes(Bytes word) const;
  void merge_any(Bytes word, Buffer<Id>& out, const Poll& poll) const;
  void merge(Bytes word, Buffer<Id>& out, const Poll& poll) const;
  void merge_long(Bytes word, Buffer<Id>& out, const Poll& poll) const;
  template <class Keep>
  void merge_by_heap(Bytes word, Keep keep, Buffer<Id>& out, const Poll& poll) const;

  const Vocabulary& vocabulary_;
  PairTable pairs_;
  std::span<const u32> words_;  // the pieces that are the whole answer for their own bytes
  PerfectHash word_slots_;
  u64 word_seed_;
  size_t longest_piece_;
  bool has_every_byte_;
};

}  // namespace toksmith
