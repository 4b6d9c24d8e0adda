// Remembers the ids of the words that one thread has seen, in bounded memory.
//
// It may forget any word at any time, and a word's bytes are always compared, so its state never
// changes an id. A word lives in one of four slots, and moves to the first when it is used: the
// hot loop then makes a single comparison, and no text can make a look-up slow.
#pragma once

#include "base/buffer.h"
#include "base/short_bytes.h"

namespace toksmith {

class WordCache {
 public:
  // An entry whose key is a word's plain ShortBytes holds that word's ids itself. Any other has a
  // flag in its key, and `ids[0]` is where its ids, and then a long word's bytes, are spilled.
  struct Entry {
    ShortBytes key;
    Id ids[3];
    u32 count;
  };

  // Finds a key's first slot. It is valid until the cache next changes.
  struct Table {
    Entry* entries;
    int shift;
    const Id* spilled;

    TOKSMITH_INLINE Entry* home(const ShortBytes& key) const {
      return entries + ((key.low * kSpread + key.high * kScatter) >> shift);
    }
  };

  WordCache();

  Table table() const { return table_; }

  // Grows the table, if the words so far or those that `bytes` more of text should bring need it.
  void make_room(size_t bytes = 0);

  // This many ids can be read from where any entry's are spilled, and no short word has more.
  static constexpr size_t kCopied = 16;

  static ShortBytes flagged(ShortBytes key) { return {key.low, key.high | kSpilled}; }

  // The key that the calls below take, from the word's ShortBytes. A long word is known by its
  // hash and size, until its bytes are compared.
  static ShortBytes full_key(ShortBytes key, Bytes word) {
    if (word.size() <= ShortBytes::kMaxSize) return key;
    return {hash_bytes(word.first(std::min(word.size(), kLongestWord))), key.high | word.size()};
  }

  // Asks for what `find` will read after the key's first slot.
  void prefetch_rest(ShortBytes key) const {
    const Entry* const home = table_.home(key);
    prefetch(home->key == flagged(key) ? table_.spilled + home->ids[0] : way(home, 2).ids);
  }

  // Appends the ids and returns true if the word is there.
  bool find(ShortBytes key, Bytes word, Buffer<Id>& out);
  void insert(ShortBytes key, Bytes word, std::span<const Id> ids);

 private:
  static constexpr size_t kWays = 4;
  static constexpr size_t kFewestSlots = size_t{1} << 12, kMostSlots = size_t{1} << 20;  // 32 MB
  static constexpr size_t kMostSpilled = size_t{4} << 20;                                // 16 MB
  static constexpr size_t kLongestWord = 256;
  static constexpr u64 kSpilled = u64{1} << 63;

  static ShortBytes unflagged(ShortBytes key) { return {key.low, key.high & ~kSpilled}; }
  size_t slots() const { return size_t{1} << (64 - table_.shift); }
  Entry& way(const Entry* home, size_t i) const {
    return table_.entries[(home - table_.entries) ^ i];
  }
  void resize(size_t slots);
  void place(Entry entry);

  Memory memory_;
  Table table_{};
  Buffer<Id> spilled_;
  size_t used_ = 0;
};

}  // namespace toksmith
