// Guesses which piece some bytes are. If they are one, the guess is right. Other bytes get a guess
// once in some thousands of times, so the caller compares them with the piece.
#pragma once

#include "base/image.h"
#include "base/short_bytes.h"
#include "bpe/heap_merge.h"
#include "simd/backend.h"

namespace toksmith {

// It has the pieces that are the whole answer for a word of their own bytes.
class WordTable {
 public:
  // A slot is some bits of the hash, this flag if no merge makes the piece, and its symbol.
  static constexpr u32 kNeverMade = kNoSymbol + 1;
  static u32 tag(u64 hash) { return static_cast<u32>(hash) & ~(kNeverMade | kNoSymbol); }

  static u64 hash(const ShortBytes& key, u64 seed) { return mix(mix(key.low ^ seed) + key.high); }
  static u64 hash(Bytes bytes, u64 seed) {
    return bytes.size() > ShortBytes::kMaxSize ? hash_bytes(bytes, seed)
                                               : hash(ShortBytes::of(bytes), seed);
  }

  explicit WordTable(const Image& image)
      : slots_(image.table<u32>("words")),
        places_(image.table<PerfectHash::Pilot>("word_pilots"), slots_.size()),
        seed_(mix(image.setting("word_seed"))) {}

  u64 hash(const auto& bytes) const { return hash(bytes, seed_); }

  // Writes the slot of each hash, and asks for its memory.
  void find_slots(std::span<const u64> hashes, u32* slots) const {
    backend().find_slots(places_, hashes, slots);
    for (size_t i = 0; i < hashes.size(); ++i) prefetch(&slots_[slots[i]]);
  }

  // A symbol, perhaps with the flag, or else a larger number or kNoSymbol.
  u32 guess(u64 hash, u32 slot) const { return slots_[slot] ^ tag(hash); }

  // Whether a piece from a `PieceTable`, which keeps a short one as its key, has this short key.
  static bool confirms(Bytes piece, const ShortBytes& key) {
    return piece.size() == key.size() && load<ShortBytes>(piece.data()) == key;
  }

 private:
  std::span<const u32> slots_;
  PerfectHash places_;
  u64 seed_;
};

}  // namespace toksmith
