#pragma once

#include "base/errors.h"
#include "base/perfect_hash.h"

namespace toksmith {

// Lays out `count` items by their hashes, with the first seed that gives a perfect hash.
template <class Slot, class Hash, class Fill>
void lay_out(size_t count, Hash hash_of, Fill slot_of, u32& seed,
             std::vector<PerfectHash::Pilot>& pilots, std::vector<Slot>& slots) {
  std::vector<u64> hashes(count);
  for (seed = 0; seed < 8; ++seed) {
    for (size_t i = 0; i < count; ++i) hashes[i] = hash_of(i, mix(seed));
    auto found = PerfectHash::find_pilots(hashes);
    if (!found) continue;
    pilots = std::move(*found);
    slots.assign(PerfectHash::slots_for(count), ~Slot{0});
    const PerfectHash table(pilots, slots.size());
    for (size_t i = 0; i < count; ++i) slots[table.slot(hashes[i])] = slot_of(i, hashes[i]);
    return;
  }
  throw BadTables("the vocabulary's pieces can't be told apart by their hashes");
}

}  // namespace toksmith
