#include "engine/word_cache.h"

#include <cmath>

namespace toksmith {

WordCache::WordCache() { resize(kFewestSlots); }

// By Heaps' law, with the constants that gigatoken's authors measured on web text.
void WordCache::make_room(size_t bytes) {
  const size_t expected = bytes < 4096 ? 0 : static_cast<size_t>(3.45 * std::pow(bytes, 0.62));
  const size_t words = std::max(used_, expected);
  if (2 * words > slots() && slots() < kMostSlots) {
    resize(std::min(std::bit_ceil(std::max(2 * words, 4 * used_)), kMostSlots));
  }
}

void WordCache::resize(size_t slots) {
  const std::span<const Entry> old(table_.entries, table_.entries ? this->slots() : 0);
  const Memory old_memory = std::exchange(memory_, Memory::zeroed(slots * sizeof(Entry)));
  table_ = {static_cast<Entry*>(memory_.data()), 64 - std::countr_zero(slots), spilled_.data()};
  used_ = 0;
  for (const Entry& entry : old) {
    if (entry.key.high != 0) place(entry);
  }
}

bool WordCache::find(ShortBytes key, Bytes word, Buffer<Id>& out) {
  if (word.size() > kLongestWord) return false;
  Entry* const home = table_.home(key);
  for (size_t i = 0; i < kWays; ++i) {
    Entry& entry = way(home, i);
    if (entry.key.high == 0) break;
    if (unflagged(entry.key) != key) continue;
    const Id* ids = entry.key.high & kSpilled ? &spilled_[entry.ids[0]] : entry.ids;
    if (word.size() > ShortBytes::kMaxSize &&
        std::memcmp(ids + entry.count, word.data(), word.size()) != 0) {
      continue;
    }
    out.append({ids, entry.count});
    std::swap(entry, *home);
    return true;
  }
  return false;
}

void WordCache::insert(ShortBytes key, Bytes word, std::span<const Id> ids) {
  if (word.size() > kLongestWord) return;
  Entry entry{key, {}, static_cast<u32>(ids.size())};
  if (word.size() <= ShortBytes::kMaxSize && ids.size() <= std::size(entry.ids)) {
    std::ranges::copy(ids, entry.ids);
    return place(entry);
  }
  if (spilled_.size() + 2 * kLongestWord > kMostSpilled) {
    for (Entry& old : std::span(table_.entries, slots())) {
      if (old.key.high & kSpilled) old = {};
    }
    spilled_.clear();
  }
  entry.key = flagged(key);
  entry.ids[0] = static_cast<u32>(spilled_.size());
  spilled_.room_for(2 * kLongestWord);  // all at once, so that a failure leaves `table_` right
  table_.spilled = spilled_.data();
  spilled_.append(ids);
  if (word.size() > ShortBytes::kMaxSize) {
    const size_t items = (word.size() + sizeof(Id) - 1) / sizeof(Id);
    std::memcpy(spilled_.end(), word.data(), word.size());
    spilled_.end_at(spilled_.end() + items);
  }
  place(entry);
}

// The entry takes the first slot and the others move along; if all are full, the last is lost.
void WordCache::place(Entry entry) {
  const Entry* const home = table_.home(unflagged(entry.key));
  for (size_t i = 0; i < kWays && entry.key.high != 0; ++i) std::swap(entry, way(home, i));
  used_ += entry.key.high == 0;
}

}  // namespace toksmith
