#include "bpe/lone_merge.h"

namespace toksmith {
namespace {

constexpr u32 kLongest = ShortBytes::kMaxSize;

struct Stretch {
  u8 start, size;
};

// The stretches of 3 bytes or more, in the order of their ends, so that any word's come first.
constexpr auto kStretches = [] {
  std::array<Stretch, (kLongest - 1) * (kLongest - 2) / 2> stretches{};
  for (u8 i = 0, end = 3; end <= kLongest; ++end) {
    for (u8 start = 0; start + 3 <= end; ++start)
      stretches[i++] = {start, static_cast<u8>(end - start)};
  }
  return stretches;
}();

// A tree of comparisons, since the next merge waits for it.
template <size_t kCount>
TOKSMITH_INLINE u32 least_of(const u32* numbers) {
  if constexpr (kCount == 1) {
    return *numbers;
  } else {
    const u32 one = least_of<kCount / 2>(numbers);
    const u32 other = least_of<kCount - kCount / 2>(numbers + kCount / 2);
    return one < other ? one : other;
  }
}

}  // namespace

bool merge_alone(WordTask& task, const PairTable& shared_pairs, const WordTable& words,
                 const PieceTable& pieces, Buffer<Id>& out) {
  if (task.word.size() > kLongest) return false;
  const PairTable pairs = shared_pairs;
  const u32 size = static_cast<u32>(task.word.size());
  const ShortBytes padded[2] = {task.key, {}};
  const u8* const word = reinterpret_cast<const u8*>(padded);

  const size_t count = (size - 1) * (size - 2) / 2;
  u64 hashes[kStretches.size()];
  u32 slots[kStretches.size()];
  for (size_t i = 0; i < count; ++i)
    hashes[i] = words.hash(ShortBytes::read_short(word + kStretches[i].start, kStretches[i].size));
  if (count > 0) words.find_slots({hashes, count}, slots);

  // The symbol that starts at each place, and the offer of that and the next.
  Symbol symbols[kLongest];
  u32 offers[kLongest];
  std::ranges::fill(offers, Lanes::kNoOffer);
  for (u32 at = 0; at < size; ++at) {
    symbols[at] = word[at];
    offers[at] = Lanes::offer(pairs.join_bytes(word + at), at);
  }
  offers[size - 1] = Lanes::kNoOffer;

  // By a stretch's end and start. The end past the word's stands for a neighbour that isn't there.
  u32 offers_of[kLongest + 2][kLongest + 1];
  offers_of[2][0] = Lanes::kNoOffer;
  std::ranges::fill(offers_of[size + 1], Lanes::kNoOffer);
  for (size_t i = 0; i < count; ++i) {
    const auto [start, length] = kStretches[i];
    const Symbol symbol = std::min(words.guess(hashes[i], slots[i]), kNoSymbol);
    offers_of[start + length][start] = Lanes::offer(symbol, start);
    pieces.prefetch(pairs.id(symbol & -u32{symbol != kNoSymbol}));
  }

  u32 starts = (4u << size) - 1;  // a bit where a symbol starts, and one for each of those ends
  Stretch merged[kLongest];
  Id guessed[kLongest];
  size_t merges = 0;
  for (u32 best; (best = least_of<kLongest - 1>(offers)) < Lanes::kNoOffer; ++merges) {
    const u32 at = best % Lanes::kEnd, inner = starts & ~1u << at, later = inner & (inner - 1);
    const u32 end = std::countr_zero(later),
              previous = std::bit_width((starts & ~(~0u << at)) | 1) - 1;
    starts ^= inner ^ later;
    offers[std::countr_zero(inner)] = Lanes::kNoOffer;
    offers[previous] = offers_of[end][previous];  // the next line undoes it for the first symbol
    offers[at] = offers_of[std::countr_zero(later & (later - 1))][at];
    merged[merges] = {static_cast<u8>(at), static_cast<u8>(end - at)};
    guessed[merges] = pairs.id(symbols[at] = best / Lanes::kEnd);
  }
  for (size_t i = 0; i < merges; ++i) {
    if (!WordTable::confirms(pieces[guessed[i]],
                             ShortBytes::read_short(word + merged[i].start, merged[i].size)))
      return false;
  }

  const size_t first = out.size();
  for (starts &= ~(~0u << size); starts; starts &= starts - 1)
    out.push_back(pairs.id(symbols[std::countr_zero(starts)]));
  task.ids = {first, out.size()};
  return true;
}

}  // namespace toksmith
