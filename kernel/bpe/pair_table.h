// Which symbol two adjacent symbols make.
//
// Symbols are the 256 bytes, and then the pieces, with those that merging can make in the order of
// their ranks. So the lowest symbol that a word's pairs can make is also the merge to do next.
#pragma once

#include "base/image.h"
#include "bpe/heap_merge.h"
#include "simd/backend.h"

namespace toksmith {

static_assert(kNoSymbol == PairRanks::kNone);

class PairTable {
 public:
  explicit PairTable(const Image& image)
      : ids_(image.table<Id>("ids").data()),
        last_listed_(static_cast<Symbol>(image.table<Id>("ids").size() - 1)),
        byte_pairs_(image.table<Symbol>("byte_pairs").data()),
        ranks_{image.table<u64>("pairs").data(),
               {image.table<PerfectHash::Pilot>("pair_pilots"), image.table<u64>("pairs").size()},
               mix(image.setting("pair_seed")),
               nullptr} {}

  // A byte with no piece has kNoId. Past the table's end ids rise by one, as nearly all do in most
  // vocabularies, which spares a wait for memory.
  Id id(Symbol symbol) const {
    const Symbol listed = std::min(symbol, last_listed_);
    return ids_[listed] + (symbol - listed);
  }

  Symbol join_bytes(const u8* two) const { return byte_pairs_[load<u16>(two)]; }
  Symbol join(Symbol left, Symbol right) const {
    const u64 key = PairRanks::key(left, right);
    return PairRanks::read(key, ranks_.slots[ranks_.slot(key)]);
  }

  const PairRanks& ranks() const { return ranks_; }
  void make_offers(Lanes& lanes) const { backend().make_offers(ranks_, lanes); }

 private:
  const Id* ids_;
  Symbol last_listed_;
  const Symbol* byte_pairs_;
  PairRanks ranks_;
};

}  // namespace toksmith
