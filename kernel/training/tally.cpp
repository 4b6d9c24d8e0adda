#include "training/tally.h"

#include "base/errors.h"

namespace toksmith {

// A word waits for memory twice, for its slot and for its record, so both are fetched ahead.
void Tally::add(const Records& batch) {
  incoming_.clear();
  batch.each([&](const Record& record) {
    prefetch(&slots_[home(record.hash)]);
    incoming_.push_back(&record);
  });
  for (size_t i = 0; i < incoming_.size() + kFetchAhead; ++i) {
    if (i < incoming_.size()) {
      const Slot slot = slots_[home(incoming_[i]->hash)];
      if (slot.place != kEmpty) prefetch(&records_.at(slot.place));
    }
    if (i >= kFetchAhead) add(*incoming_[i - kFetchAhead]);
  }
}

void Tally::add(const Record& record) {
  size_t at = home(record.hash);
  for (; slots_[at].place != kEmpty; at = home(static_cast<u32>(at + 1))) {
    if (slots_[at].hash != record.hash) continue;
    Record& known = records_.at(slots_[at].place);
    if (!std::ranges::equal(known.word(), record.word())) continue;
    known.count += record.count;
    return;
  }
  if (records_.size() >= kEmpty) throw BadArgument("there are too many words; set max_memory");
  slots_[at] = {record.hash, static_cast<u32>(records_.size())};
  records_.append(record, record.word());
  bytes_ += record.size;
  if (2 * ++words_ > slots_.size()) grow();
}

void Tally::grow() {
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.place == kEmpty) continue;
    size_t at = home(slot.hash);
    while (slots_[at].place != kEmpty) at = home(static_cast<u32>(at + 1));
    slots_[at] = slot;
  }
}

}  // namespace toksmith
