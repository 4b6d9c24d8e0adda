// Remembers the ids of the words that one thread has seen, in bounded memory.
//
// It may forget any word at any time, and a word's bytes are always compared, so its state never
// changes an id. A word lives in one of four slots, and moves to the first when it is used: the
// hot loop then makes a single comparison, and no text can make a look-up slow. A word of up to 15
// bytes is its own key, so a hit is that comparison and one copy.
#pragma once

#include "base/buffer.h"
#include "base/short_bytes.h"

namespace toksmith {

class WordCache {
 public:
  static constexpr size_t kLongestWord = 256;

  // An entry with a plain key holds a short word's ids itself. Any other has a flag in its key, and
  // says where its ids, and then a long word's bytes, are spilled.
  struct Entry {
    ShortBytes key;
    Id ids[3];  // or the place in the spill, and the word's size
    u32 count;
  };

  // Finds a key's first slot. It is valid until the cache next grows.
  struct Table {
    Entry* entries;
    int shift;

    TOKSMITH_INLINE Entry* home(const ShortBytes& key) const {
      return entries + ((key.low * kSpread + key.high * kScatter) >> shift);
    }
  };

  WordCache();

  Table table() const { return table_; }

  // Grows the table, if the words so far or those that `bytes` more of text should bring need it.
  void make_room(size_t bytes = 0);

  // Appends the ids and returns true if the word is there.
  TOKSMITH_INLINE bool find(Entry* home, const ShortBytes& key, Bytes word, Buffer<Id>& out) {
    for (size_t i = 0; i < kWays; ++i) {
      Entry& entry = way(home, i);
      if (entry.key.high == 0) break;
      if (entry.key == key) {
        Id* const end = out.room_for(4);
        std::memcpy(end, entry.ids, 4 * sizeof(Id));
        out.end_at(end + entry.count);
      } else if (entry.key == flagged(key) && is_spilled_for(entry, word)) {
        out.append_padded({&spilled_[entry.ids[0]], entry.count});
      } else {
        continue;
      }
      if (i > 0) std::swap(entry, *home);
      return true;
    }
    return false;
  }

  // Asks for what an entry has spilled, if anything.
  void expect(const Entry& entry) const {
    prefetch(spilled_.data() + (entry.ids[0] & -u32{entry.key.high >= kSpilled}));
  }

  // Asks for both cache lines that `insert` will touch.
  void expect(const ShortBytes& key) const {
    prefetch(table_.home(key));
    prefetch(&way(table_.home(key), 2));
  }

  void insert(ShortBytes key, Bytes word, std::span<const Id> ids);

 private:
  static constexpr size_t kWays = 4;
  static constexpr size_t kFewestSlots = size_t{1} << 12, kMostSlots = size_t{1} << 20;  // 32 MB
  static constexpr size_t kMostSpilled = size_t{4} << 20;                                // 16 MB
  static constexpr size_t kMostIds = 4 * kLongestWord;
  static constexpr u64 kSpilled = u64{1} << 63;

  static ShortBytes flagged(ShortBytes key) { return {key.low, key.high | kSpilled}; }
  static ShortBytes unflagged(ShortBytes key) { return {key.low, key.high & ~kSpilled}; }

  // The key has settled a short word, and a long one's first 8 bytes.
  TOKSMITH_INLINE bool is_spilled_for(const Entry& entry, Bytes word) const {
    if (word.size() <= ShortBytes::kMaxSize) return true;
    if (word.size() != entry.ids[1]) return false;
    const u8* const kept =
        reinterpret_cast<const u8*>(spilled_.data() + entry.ids[0] + entry.count);
    const auto agree = [&](size_t at) {
      return load<ShortBytes>(kept + at) == load<ShortBytes>(&word[at]);
    };
    for (size_t at = 8; at + 16 < word.size(); at += 16) {
      if (!agree(at)) return false;
    }
    return agree(word.size() - 16);
  }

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
