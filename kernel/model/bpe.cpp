#include "model/bpe.h"

namespace toksmith {

Bpe::Bpe(const Image& image, const Vocabulary& vocabulary)
    : vocabulary_(vocabulary),
      ids_(image.table<Id>("bpe.ids")),
      byte_pairs_(image.table<Symbol>("bpe.byte_pairs")),
      pairs_(image.table<u64>("bpe.pairs")),
      words_(image.table<u32>("bpe.words")),
      pair_slots_(image.table<u16>("bpe.pair_pilots"), pairs_.size()),
      word_slots_(image.table<u16>("bpe.word_pilots"), words_.size()),
      pair_seed_(mix(image.setting("bpe.pair_seed"))),
      word_seed_(mix(image.setting("bpe.word_seed"))),
      longest_piece_(image.setting("bpe.longest_piece")),
      has_every_byte_(std::ranges::count(ids_.first(256), kNoId) == 0),
      never_joins_(longest_piece_ <= 1) {}

void Bpe::encode(Bytes word, Buffer<Id>& out, const Poll& poll) const {
  if (const Id id = whole_word(word); id != kNoId) return out.push_back(id);
  const bool complete =
      has_every_byte_ || std::ranges::all_of(word, [&](u8 byte) { return has_byte(byte); });
  std::vector<u8> known;
  if (!complete) word = known = known_bytes(word);
  if (never_joins_) {
    out.end_at(std::ranges::transform(word, out.room_for(word.size()), [&](u8 byte) {
                 return ids_[byte];
               }).out);
  } else if (word.size() <= kShort) {
    merge(word, out, poll);
  } else {
    merge_long(word, out, poll);
  }
}

void Bpe::encode_without(Bytes word, const std::function<bool(Id)>& banned, Buffer<Id>& out,
                         const Poll& poll) const {
  merge_by_heap(known_bytes(word), [&](Symbol symbol) { return !banned(ids_[symbol]); }, out, poll);
}

Id Bpe::whole_word(Bytes word) const {
  if (word.size() > longest_piece_) return kNoId;
  const u64 hash = hash_bytes(word, word_seed_);
  const Id id = words_[word_slots_.slot(hash)] ^ word_tag(hash);
  return id < kNone && std::ranges::equal(vocabulary_[id], word) ? id : kNoId;
}

TOKSMITH_INLINE Bpe::Symbol Bpe::join(Symbol left, Symbol right) const {
  const u64 key = pair_key(left, right);
  const u64 symbol = pairs_[pair_slots_.slot(pair_hash(key, pair_seed_))] ^ key << 21;
  return static_cast<Symbol>(std::min<u64>(symbol, kNone));
}

// A byte with no piece is dropped, and its neighbours meet.
std::vector<u8> Bpe::known_bytes(Bytes word) const {
  std::vector<u8> known;
  std::ranges::copy_if(word, std::back_inserter(known), [&](u8 byte) { return has_byte(byte); });
  return known;
}

void Bpe::merge(Bytes word, Buffer<Id>& out, const Poll& poll) const {
  if (word.empty()) return;
  if (word.size() <= 8) return merge_short<8>(word, out);
  if (word.size() <= 16) return merge_short<16>(word, out);
  if (word.size() <= 32) return merge_short<32>(word, out);
  if (word.size() <= kShort) return merge_short<kShort>(word, out);
  merge_by_heap(word, [](Symbol) { return true; }, out, poll);
}

// The plain rule, with no branch that depends on the text but the last. An offer is the symbol
// that a pair would make, above the pair's position, so the least offer is the next merge.
template <size_t kSize>
void Bpe::merge_short(Bytes word, Buffer<Id>& out) const {
  constexpr int kNoOffer = kNone << 6;
  Symbol symbols[kSize + 1];  // the spare item stands for the neighbour that an end lacks
  int offers[kSize + 1];
  std::ranges::fill(offers, kNoOffer);
  std::ranges::copy(word, symbols);
  symbols[kSize] = kNone;
  for (size_t at = 0; at + 1 < word.size(); ++at) {
    offers[at] = static_cast<int>(byte_pairs_[load<u16>(&word[at])] << 6 | at);
  }
  u64 live = low_bits(word.size());
  while (true) {
    int best = offers[0];
    for (size_t at = 1; at < kSize; ++at) best = std::min(best, offers[at]);
    if (best >= kNoOffer) break;

    const size_t at = best & 63;
    u64 later = live & ~u64{1} << at;
    const size_t gone = std::countr_zero(later);
    later &= later - 1;
    live ^= u64{1} << gone;
    const size_t next = std::min<size_t>(std::countr_zero(later), kSize);
    const size_t previous =
        std::min<size_t>(std::bit_width(live & ((u64{1} << at) - 1)) - size_t{1}, kSize);

    const Symbol made = symbols[at] = static_cast<Symbol>(best >> 6);
    offers[gone] = kNoOffer;
    offers[at] = static_cast<int>(join(made, symbols[next]) << 6 | at);
    offers[previous] = static_cast<int>(join(symbols[previous], made) << 6 | previous);
  }
  Id* end = out.room_for(kSize);
  for (; live; live &= live - 1) *end++ = ids_[symbols[std::countr_zero(live)]];
  out.end_at(end);
}

// Linear time, from this fact: tokens are the BPE of their joined bytes exactly when each two
// neighbours are the BPE of theirs. (The first merge across a boundary, being the best in the
// whole, would be the best within those two. GitHub's `bpe` crate rests on the same fact.)
//
// So the word is merged a window at a time. Each window starts by redoing the last few tokens. If
// the first of them comes out again, every neighbouring pair is one that BPE produced; if not, the
// window reaches further back. A vocabulary built to make that costly gets one pass of the heap.
void Bpe::merge_long(Bytes word, Buffer<Id>& out, const Poll& poll) const {
  const size_t first = out.size();
  size_t budget = 8 * word.size() + 4096;
  for (size_t done = 0; done < word.size();) {
    poll();
    size_t start = done;
    for (size_t redo = 2;; redo *= 2) {
      Id anchor = kNoId;
      for (size_t i = 0; i < redo && out.size() > first; ++i) {
        anchor = out.end()[-1];
        start -= vocabulary_[anchor].size();
        out.truncate(out.size() - 1);
      }
      const size_t redone = done - start, kept = out.size();
      size_t end = std::min(word.size(), start + (redone <= kShort / 2 ? kShort : 8 * redone));
      if (end - start > budget) {
        out.truncate(first);
        return merge(word, out, poll);
      }
      budget -= end - start;
      merge(slice(word, {start, end}), out, poll);
      if (start == 0 || out[kept] == anchor) {
        done = end;
        break;
      }
      out.truncate(kept);
    }
  }
}

template <class Keep>
void Bpe::merge_by_heap(Bytes word, Keep keep, Buffer<Id>& out, const Poll& poll) const {
  std::vector<Symbol> symbols(word.begin(), word.end());
  const auto joiner = [&](Symbol left, Symbol right) {
    const Symbol made = join(left, right);
    return made != kNone && keep(made) ? Join{made, made} : Join{};
  };
  u16 steps = 0;
  HeapMerger().merge(symbols, joiner, [&] {
    if (++steps == 0) poll();
  });
  for (const Symbol symbol : symbols) out.push_back(ids_[symbol]);
}

}  // namespace toksmith
