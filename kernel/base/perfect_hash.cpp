#include "base/perfect_hash.h"

#include <functional>
#include <utility>

namespace toksmith {

std::optional<std::vector<PerfectHash::Pilot>> PerfectHash::find_pilots(
    std::span<const u64> hashes) {
  const size_t slots = slots_for(hashes.size());
  std::vector<Pilot> pilots(hashes.size() / 4 + 1);

  // Sorted hashes are in bucket order.
  std::vector<u64> sorted(hashes.begin(), hashes.end());
  std::ranges::sort(sorted);
  std::vector<std::span<const u64>> buckets;
  for (size_t start = 0, end = 0; start < sorted.size(); start = end) {
    const size_t bucket = scale(sorted[start], pilots.size());
    while (end < sorted.size() && scale(sorted[end], pilots.size()) == bucket) ++end;
    buckets.emplace_back(&sorted[start], end - start);
  }
  // Large buckets go first, while most slots are free.
  std::ranges::stable_sort(buckets, std::greater(), &std::span<const u64>::size);

  std::vector<u8> taken(slots);
  const auto place = [&](std::span<const u64> bucket, u64 pilot) {
    for (size_t i = 0; i < bucket.size(); ++i) {
      if (!std::exchange(taken[steer(bucket[i], pilot, slots)], 1)) continue;
      while (i-- > 0) taken[steer(bucket[i], pilot, slots)] = 0;
      return false;
    }
    return true;
  };
  for (const auto bucket : buckets) {
    Pilot& pilot = pilots[scale(bucket[0], pilots.size())];
    while (!place(bucket, pilot.steer)) {
      if (++pilot.steer == 0) return std::nullopt;
    }
    for (const u64 hash : bucket) pilot.filter |= static_cast<u16>(mark(hash));
  }
  return pilots;
}

}  // namespace toksmith
