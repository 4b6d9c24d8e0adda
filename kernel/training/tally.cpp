#include "training/tally.h"

#include "base/errors.h"

namespace toksmith {

// A word costs two waits for memory, so each is started for the whole batch at once.
void Tally::add(const Records& batch) {
  batch.each([&](const Record& record, size_t) { prefetch(&slots_[home(record.hash)]); });
  batch.each([&](const Record& record, size_t) {
    const Slot slot = slots_[home(record.hash)];
    if (slot.place != kEmpty) prefetch(&records_.at(slot.place));
  });
  batch.each([&](const Record& record, size_t) { add(record); });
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
