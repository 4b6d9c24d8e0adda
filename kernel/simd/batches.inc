// Loops over many words at once. Compilers vectorize them as they stand, since arithmetic and
// scattered memory each have loops of their own. Those that read memory follow one that asks for
// it.

// As ShortBytes, except that a long word has a size of 16, so that no record has its key.
void make_keys(const Words& words, Range group, ShortBytes* keys) {
  const u8* const text = words.text.data();
  const u32 *const starts = &words.bounds[group.start], *const ends = starts + words.to_end;
  const size_t count = group.size();
  u32 rows[WordCache::kGroup];
  for (size_t i = 0; i < count; ++i)
    rows[i] = std::min(ends[i] - starts[i], 16u) * u32{sizeof(ShortBytesMask)};
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const auto& mask = *reinterpret_cast<const ShortBytesMask*>(
        reinterpret_cast<const u8*>(kShortBytesMasks.data()) + rows[i]);
    u64 key[2];
    std::memcpy(key, text + starts[i], sizeof key);
    keys[i] = {(key[0] & mask.low) | mask.zero, (key[1] & mask.high) | mask.size};
  }
}

size_t find_at_home(const WordCache::View& shared, const Words& words, Range group,
                    WordCache::Place* places, u32* others) {
  const WordCache::View cache = shared;
  const size_t count = group.size();
  alignas(64) ShortBytes keys[WordCache::kGroup];
  make_keys(words, group, keys);
  for (size_t i = 0; i < count; ++i) {
    const u64 if_short = keys[i].size() / 16 - 1;  // long words all try slot 0, which is at hand
    places[i] = static_cast<u32>((keys[i].hash() & if_short) >> cache.shift);
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) prefetch(cache.slots + places[i]);
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) prefetch(&cache[places[i] = cache.place(places[i])]);
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) {
    u64 kept[2];
    std::memcpy(kept, cache.records + places[i], sizeof kept);
    keys[i] = {keys[i].low ^ kept[0], keys[i].high ^ kept[1]};
  }
  u8 differs[WordCache::kGroup] = {};
  for (size_t i = 0; i < count; ++i) differs[i] = (keys[i].low | keys[i].high) != 0;
  u32* end = others;
  for (u32 i = 0; i < count; i += 64) end = write_positions(Block(differs + i).has(1), i, end);
  return static_cast<size_t>(end - others);
}

void find_slots(const PerfectHash& shared, std::span<const u64> hashes, u32* slots) {
  const PerfectHash table = shared;
  const size_t count = hashes.size();
  for (size_t i = 0; i < count; ++i) slots[i] = table.bucket(hashes[i]);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) prefetch(table.pilot(slots[i]));
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) slots[i] = load<u32>(table.pilot(slots[i]));
  for (size_t i = 0; i < count; ++i) slots[i] = table.slot(hashes[i], slots[i]);
}

void make_offers(const PairRanks& shared, Lanes& lanes) {
  const PairRanks ranks = shared;
  const size_t count = std::exchange(lanes.asked, 0);
  u64 numbers[Lanes::kMostAsked];
  u32 slots[Lanes::kMostAsked];
  const auto offer = [&](size_t i, size_t slot) {
    const u32 at = lanes.askers[i];
    lanes.offers[at] = Lanes::offer(PairRanks::read(lanes.keys[i], ranks.slots[slot]), at);
  };
  if (count <= 8) {  // the processor itself overlaps so few
    for (size_t i = 0; i < count; ++i) {
      const size_t slot = ranks.slot(lanes.keys[i]);
      if (ranks.made) prefetch(ranks.made + slot);
      offer(i, slot);
    }
    return;
  }
  for (size_t i = 0; i < count; ++i) numbers[i] = PairRanks::hash(lanes.keys[i], ranks.seed);
  find_slots(ranks.places, {numbers, count}, slots);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) prefetch(ranks.slots + slots[i]);
  for (size_t i = 0; ranks.made && i < count; ++i) prefetch(ranks.made + slots[i]);
#pragma GCC unroll 2
  for (size_t i = 0; i < count; ++i) offer(i, slots[i]);
}

TOKSMITH_INLINE u32 least_of(const u32* offers, size_t steps) {
  u32 least = ~u32{0};
#pragma GCC unroll 1
  for (size_t i = 0; i < steps * Lanes::kStep; ++i) least = std::min(least, offers[i]);
  return least;
}

// Keeps the rows that have a merge to make, with their offers for it, and returns their number.
// Lists grow by a condition's value, since a branch on it would be a coin toss.
size_t choose_merges(const Lanes& lanes, std::span<Lanes::Row> rows, u32* offers) {
  size_t count = 0;
  for (const Lanes::Row row : rows) {
    const u32* const first = lanes.offers + row.start;
    const u32 least =
        row.width == Lanes::kStep ? least_of(first, 1) : least_of(first, row.width / Lanes::kStep);
    rows[count] = row;
    offers[count] = least;
    count += least < Lanes::kNoOffer;
  }
  return count;
}

size_t merge_once(const PairRanks& ranks, Lanes& lanes, std::span<Lanes::Row> rows) {
  u32 offers[Lanes::kMostRows];
  const size_t count = choose_merges(lanes, rows, offers);
  const u32* const products = ranks.made;
  lanes.symbols[Lanes::kEnd] = 0;
  size_t asked = 0;
  for (size_t i = 0; i < count; ++i) {
    const u32 at = offers[i] % Lanes::kEnd;
    const u32 previous = lanes.previous[at], gone = lanes.next[at], next = lanes.next[gone];
    const u32 made =
        products ? products[ranks.slot(PairRanks::key(lanes.symbols[at], lanes.symbols[gone]))]
                 : offers[i] / Lanes::kEnd;
    lanes.symbols[at] = made;
    lanes.offers[at] = lanes.offers[gone] = Lanes::kNoOffer;
    lanes.next[at] = static_cast<u16>(next);
    lanes.previous[next] = static_cast<u16>(at);
    lanes.keys[asked] = PairRanks::key(made, lanes.symbols[next]);
    lanes.askers[asked] = at;
    asked += next < Lanes::kEnd;
    lanes.keys[asked] = PairRanks::key(lanes.symbols[previous], made);
    lanes.askers[asked] = previous;
    asked += previous < Lanes::kEnd;
  }
  lanes.asked = asked;
  return count;
}
