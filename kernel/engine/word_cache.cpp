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
  table_ = {static_cast<Entry*>(memory_.data()), 64 - std::countr_zero(slots)};
  used_ = 0;
  for (const Entry& entry : old) {
    if (entry.key.high != 0) place(entry);
  }
}

void WordCache::insert(ShortBytes key, Bytes word, std::span<const Id> ids) {
  Entry entry{key, {}, static_cast<u32>(ids.size())};
  if (word.size() <= ShortBytes::kMaxSize && ids.size() <= std::size(entry.ids)) {
    for (size_t i = 0; i < ids.size(); ++i) entry.ids[i] = ids[i];
    return place(entry);
  }
  if (ids.size() > kMostIds) return;
  if (spilled_.size() + 2 * kMostIds > kMostSpilled) {
    for (Entry& old : std::span(table_.entries, slots())) {
      if (old.key.high & kSpilled) old = {};
    }
    spilled_.clear();
  }
  entry = {flagged(key),
           {static_cast<u32>(spilled_.size()), static_cast<u32>(word.size())},
           entry.count};
  spilled_.room_for(2 * kMostIds);  // with padding
  spilled_.append(ids);
  if (word.size() > ShortBytes::kMaxSize) {
    std::memcpy(spilled_.end(), word.data(), word.size());
    spilled_.end_at(spilled_.end() + (word.size() + sizeof(Id) - 1) / sizeof(Id));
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
