#include "base/perfect_hash.h"

#include <numeric>
#include <utility>

namespace toksmith {
namespace {

// Sorts the items by a small key, and returns where those of each key start, and then their end.
template <class T>
std::vector<u32> counting_sort(std::span<const T> items, size_t keys, auto key_of,
                               std::vector<T>& sorted) {
  std::vector<u32> starts(keys + 2);
  for (const T item : items) ++starts[key_of(item) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  sorted.resize(items.size());
  for (const T item : items) sorted[starts[key_of(item) + 1]++] = item;
  return starts;
}

}  // namespace

std::optional<std::vector<PerfectHash::Pilot>> PerfectHash::find_pilots(
    std::span<const u64> hashes) {
  const size_t slots = slots_for(hashes.size());
  std::vector<Pilot> pilots(hashes.size() / 4 + 1);

  std::vector<u64> sorted;
  const std::vector<u32> starts = counting_sort(
      hashes, pilots.size(), [&](u64 hash) { return scale(hash, pilots.size()); }, sorted);
  // Large buckets go first, while most slots are free.
  std::vector<u32> buckets(pilots.size()), largest_first;
  std::iota(buckets.begin(), buckets.end(), 0);
  const auto size_of = [&](u32 bucket) { return starts[bucket + 1] - starts[bucket]; };
  counting_sort<u32>(
      buckets, 64, [&](u32 bucket) { return 63 - std::min(size_of(bucket), 63u); }, largest_first);

  std::vector<u8> taken(slots);
  const auto place = [&](std::span<const u64> bucket, u64 pilot) {
    // Most pilots fail, and a branch for each key would be guessed wrongly.
    u8 collides = 0;
    for (const u64 hash : bucket) collides |= taken[steer(hash, pilot, slots)];
    if (collides) return false;
    for (size_t i = 0; i < bucket.size(); ++i) {
      if (!std::exchange(taken[steer(bucket[i], pilot, slots)], 1)) continue;
      while (i-- > 0) taken[steer(bucket[i], pilot, slots)] = 0;
      return false;
    }
    return true;
  };
  for (const u32 number : largest_first) {
    const std::span<const u64> bucket(sorted.data() + starts[number], size_of(number));
    Pilot& pilot = pilots[number];
    while (!place(bucket, pilot.steer)) {
      if (++pilot.steer == 0) return std::nullopt;
    }
    for (const u64 hash : bucket) pilot.filter |= static_cast<u16>(mark(hash));
  }
  return pilots;
}

}  // namespace toksmith
