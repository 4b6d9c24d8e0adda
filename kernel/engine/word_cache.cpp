#include "engine/word_cache.h"

namespace toksmith {
namespace {

// One huge page is quicker to get than a tenth of its size in small ones, so no size lies between.
constexpr size_t kFirstBytes = 64 << 10, kSecondBytes = 2 << 20;

}  // namespace

WordCache::WordCache() {
  resize(kFirstBytes);
  add({}, {}, {view_.slots, 0}, false);
}

void WordCache::add_rest(Record& record, Bytes long_word, std::span<const Id> ids) {
  u32* const rest = reinterpret_cast<u32*>(&record + 1);
  copy_padded(ids.data() + Record::kIds, rest_of(ids.size()), rest);
  if (long_word.empty()) return;
  record.key.high |= kLong;
  u32* const text = rest + rest_of(ids.size());
  *text = static_cast<u32>(long_word.size());
  copy_padded(long_word.data(), long_word.size(), reinterpret_cast<u8*>(text + 1));
}

void WordCache::grow(size_t room) {
  if (room > ~Place{0}) throw std::bad_alloc();
  resize(std::max(std::bit_ceil((room + 2) / 3 * 4 * sizeof(u32)), kSecondBytes));

  // A few dozen words wait for their slots together.
  std::pair<ShortBytes, Place> waiting[64];
  for (size_t place = 0; place < used_;) {
    size_t count = 0;
    while (place < used_ && count < std::size(waiting)) {
      const Record& record = view_[static_cast<Place>(place)];
      const ShortBytes key{record.key.low, record.key.high & ~kLong};
      prefetch(view_.slots + view_.home(key));
      prefetch(view_.records + place + kAhead);
      waiting[count] = {key, static_cast<Place>(place)};
      count += key.size() > 0;
      place += size_of(record.count, record.key.high & kLong ? *text_of(record) : 0);
    }
    for (size_t i = 0; i < count; ++i) index(waiting[i].first, waiting[i].second);
  }
}

void WordCache::resize(size_t bytes) {
  memory_.resize(bytes, used_ * sizeof(u32));
  const size_t slots = bytes / 4 / sizeof(u32);
  u32* const records = static_cast<u32*>(memory_.data());
  view_ = {records, records + 3 * slots, 64 - std::countr_zero(slots)};
  std::fill_n(view_.slots, slots, 0);
}

}  // namespace toksmith
