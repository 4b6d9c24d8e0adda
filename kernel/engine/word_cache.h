// Remembers the ids of the words that one thread has seen, in bounded memory.
//
// It may forget any word, and a word's bytes are always compared, so its state never changes an id.
//
// Records lie end to end, in the order in which their words first came. So a new word only appends,
// and the common words share few cache lines and pages. A hash table of small slots points to them.
// A word has one of four slots, and moves to its home among them when it is used: the hot loop then
// makes a single comparison, and no text can make a look-up slow.
#pragma once

#include "base/buffer.h"
#include "base/short_bytes.h"

namespace toksmith {

class WordCache {
 public:
  static constexpr size_t kLongestWord = 256;
  static constexpr size_t kGroup = 256;  // the most words that are looked up together

  // Where a record starts, counted in ids. It holds until `forget_if_full`. At 0 is that of no
  // word.
  using Place = u32;

  // Any further ids follow it, and then a long word's size and bytes.
  struct Record {
    static constexpr size_t kIds = 3;

    ShortBytes key;  // flagged if the word is long, so that the key alone never matches
    Id ids[kIds];
    u32 count;

    const Id* rest() const { return reinterpret_cast<const Id*>(this + 1); }
  };

  // What the hot loops need, to be held in registers. It is valid until the next `add`.
  struct View {
    u32* records;
    u32* slots;  // each has some bits of a word's hash above its place
    int shift;

    TOKSMITH_INLINE u32 home(const ShortBytes& key) const {
      return static_cast<u32>(key.hash() >> shift);
    }
    TOKSMITH_INLINE Place place(u32 slot) const { return slots[slot] & kPlaces; }
    TOKSMITH_INLINE Record& operator[](Place place) const {
      return *reinterpret_cast<Record*>(records + place);
    }

    // Asks for the record that a word probably has, if any. A long word's may span two lines.
    TOKSMITH_INLINE void expect(const ShortBytes& key) const {
      const u32 at = home(key), tag = tag_of(key);
      const Place first = std::min(slots[at] ^ tag, slots[at ^ 1] ^ tag);
      const Place place = first & -u32{first <= kPlaces};
      prefetch(records + place);
      prefetch(records + place + kStep);
    }
  };

  WordCache();

  View view() const { return view_; }

  // The place of a word's record, or 0.
  TOKSMITH_INLINE Place find(const ShortBytes& key, Bytes word) {
    const u32 home = view_.home(key), tag = tag_of(key);
    for (u32 way = 0; way < kWays; ++way) {
      const Place place = view_.slots[home ^ way] ^ tag;
      if (place > kPlaces || !is_for(view_[place], key, word)) continue;
      std::swap(view_.slots[home ^ way], view_.slots[home]);
      return place;
    }
    return 0;
  }

  // Writes a record, which `find` will give only if it `lasts`. 32 bytes can be read after the word
  // and after the ids.
  TOKSMITH_INLINE Place add(ShortBytes key, Bytes word, std::span<const Id> ids, bool lasts) {
    const bool is_long = lasts && word.size() > ShortBytes::kMaxSize;
    const size_t size = size_of(ids.size(), is_long ? word.size() : 0);
    if (used_ + size + kStep > room()) [[unlikely]]
      grow(used_ + size + kStep);
    const Place place = static_cast<Place>(std::exchange(used_, used_ + size));
    prefetch(view_.records + place + kAhead);
    Record& record = view_[place];
    record.key = lasts ? key : ShortBytes{};
    std::memcpy(record.ids, ids.data(), sizeof record.ids);
    record.count = static_cast<u32>(ids.size());
    if (size > kStep) add_rest(record, is_long ? word : Bytes(), ids);
    if (lasts) index(key, place);
    return place;
  }

  void forget_if_full() {
    if (used_ > kMostUsed) [[unlikely]]
      *this = WordCache();
  }

 private:
  static constexpr u32 kWays = 4;
  static constexpr u32 kPlaces = (u32{1} << 23) - 1;
  static constexpr size_t kStep = sizeof(Record) / sizeof(Id);  // places are multiples of it
  static constexpr size_t kMostUsed = size_t{5} << 20;          // which 32 MB hold, with the slots
  static constexpr size_t kAhead = 32 * kStep;  // how far on to fetch, when going along the records
  static constexpr u64 kLong = u64{1} << 63;

  static u32 tag_of(const ShortBytes& key) { return static_cast<u32>(key.hash() >> 11) & ~kPlaces; }

  static size_t rest_of(size_t ids) { return std::max(ids, Record::kIds) - Record::kIds; }

  // The size and the bytes of a long word.
  static const u32* text_of(const Record& record) { return record.rest() + rest_of(record.count); }

  static size_t size_of(size_t ids, size_t long_bytes) {
    const size_t text = long_bytes > 0 ? 1 + (long_bytes + 3) / 4 : 0;
    return (2 * kStep - 1 + rest_of(ids) + text) / kStep * kStep;
  }

  // The key settles a short word, and a long one's first 8 bytes.
  TOKSMITH_INLINE static bool is_for(const Record& record, const ShortBytes& key, Bytes word) {
    if (word.size() <= ShortBytes::kMaxSize) return record.key == key;
    if (record.key != ShortBytes{key.low, key.high | kLong} || *text_of(record) != word.size())
      return false;
    const u8* const kept = reinterpret_cast<const u8*>(text_of(record) + 1);
    const auto agree = [&](size_t at) {
      return load<ShortBytes>(kept + at) == load<ShortBytes>(&word[at]);
    };
    for (size_t at = 8; at + 16 < word.size(); at += 16) {
      if (!agree(at)) return false;
    }
    return agree(word.size() - 16);
  }

  // The word takes its home. One that was there moves to a free slot, or else over the last.
  TOKSMITH_INLINE void index(const ShortBytes& key, Place place) {
    if (place > kPlaces) return;
    u32* const slots = view_.slots;
    const u32 home = view_.home(key), moved = std::exchange(slots[home], tag_of(key) | place);
    const u32 way = 1 + (slots[home ^ 1] != 0) * (1 + (slots[home ^ 2] != 0));
    slots[home ^ way] ^= (slots[home ^ way] ^ moved) & -u32{moved != 0};
  }

  size_t room() const { return static_cast<size_t>(view_.slots - view_.records); }
  static void add_rest(Record& record, Bytes long_word, std::span<const Id> ids);
  void grow(size_t room);
  void resize(size_t bytes);

  Memory memory_;  // the records, and in its last quarter the slots
  View view_{};
  size_t used_ = 0;
};

}  // namespace toksmith
