// Byte-level BPE. The plain rule: start from a word's bytes, and join the adjacent pair with the
// lowest rank, the leftmost such, until no pair has a rank.
//
// The tables speak of symbols: the 256 bytes, and then each piece that merging can make, in the
// order of its rank. So the lowest symbol that a pair can make is also the merge to do next.
#pragma once

#include <functional>

#include "base/perfect_hash.h"
#include "base/poll.h"
#include "model/heap_merge.h"
#include "model/vocabulary.h"

namespace toksmith {

class Bpe {
 public:
  using Symbol = u32;
  static constexpr Symbol kNone = Join::kNever;

  // A slot of the pair table is the pair's key above the symbol that it makes.
  static u64 pair_key(Symbol left, Symbol right) { return u64{left} << 21 | right; }
  static u64 pair_hash(u64 key, u64 seed) { return (key ^ seed) * kSpread; }

  // A slot of the word table is some bits of the word's hash above its id.
  static u32 word_tag(u64 hash) { return static_cast<u32>(hash) & ~kNone; }

  Bpe(const Image& image, const Vocabulary& vocabulary);

  // Appends the ids of a word.
  void encode(Bytes word, Buffer<Id>& out, const Poll& poll) const;

  // The same, as if the pieces for which `banned` holds were absent. Single bytes never are.
  void encode_without(Bytes word, const std::function<bool(Id)>& banned, Buffer<Id>& out,
                      const Poll& poll) const;

  bool has_byte(u8 byte) const { return ids_[byte] != kNoId; }
  bool has_every_byte() const { return has_every_byte_; }

  // Whether each byte has its id whatever is around it.
  bool never_joins() const { return never_joins_; }

 private:
  static constexpr size_t kShort = 64;

  Id whole_word(Bytes word) const;
  Symbol join(Symbol left, Symbol right) const;
  std::vector<u8> known_bytes(Bytes word) const;
  void merge(Bytes word, Buffer<Id>& out, const Poll& poll) const;
  template <size_t kSize>
  void merge_short(Bytes word, Buffer<Id>& out) const;
  void merge_long(Bytes word, Buffer<Id>& out, const Poll& poll) const;
  template <class Keep>
  void merge_by_heap(Bytes word, Keep keep, Buffer<Id>& out, const Poll& poll) const;

  const Vocabulary& vocabulary_;
  std::span<const Id> ids_;             // by symbol
  std::span<const Symbol> byte_pairs_;  // by the two bytes, read as one number
  std::span<const u64> pairs_;
  std::span<const u32> words_;  // the pieces that are the whole answer for their own bytes
  PerfectHash pair_slots_, word_slots_;
  u64 pair_seed_, word_seed_;
  size_t longest_piece_;
  bool has_every_byte_, never_joins_;
};

}  // namespace toksmith
