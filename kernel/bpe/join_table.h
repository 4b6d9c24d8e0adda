// The Join of every pair that has one.
//
// `PairTable` is smaller, but it holds only the pairs that plain merging of bytes can meet, and no
// two of its pieces can share a rank.
#pragma once

#include "bpe/merges.h"
#include "bpe/pair_table.h"

namespace toksmith {

class JoinTable {
 public:
  struct Tables {
    std::vector<u64> ranks;    // by slot: the pair's key above its rank
    std::vector<Symbol> made;  // by slot
    std::vector<PerfectHash::Pilot> pilots;
    u32 seed = 0;
  };
  static Tables compile(std::span<const Merge> merges);

  explicit JoinTable(const Tables& tables)
      : JoinTable(tables.ranks, tables.made, tables.pilots, tables.seed) {}
  explicit JoinTable(const Image& image)
      : JoinTable(image.table<u64>("ranks"), image.table<Symbol>("made"),
                  image.table<PerfectHash::Pilot>("pilots"), image.setting("seed")) {}

  // A pair that would make a banned piece has no Join.
  TOKSMITH_INLINE Join join(Symbol left, Symbol right, const Segmenting& how) const {
    const u64 key = PairRanks::key(left, right);
    const size_t slot = ranks_.slot(key);
    const u32 rank = PairRanks::read(key, ranks_.slots[slot]);
    if (rank == Join::kNever || !how.allows(ranks_.made[slot])) return {};
    return {rank, ranks_.made[slot]};
  }

  // What `LockstepMergers` needs, as in `PairTable`.
  const PairRanks& ranks() const { return ranks_; }
  void make_offers(Lanes& lanes) const { backend().make_offers(ranks_, lanes); }
  static Id id(Symbol symbol) { return symbol; }

 private:
  JoinTable(std::span<const u64> ranks, std::span<const Symbol> made,
            std::span<const PerfectHash::Pilot> pilots, u32 seed)
      : ranks_{ranks.data(), {pilots, ranks.size()}, mix(seed), made.data()} {}

  PairRanks ranks_;
};

}  // namespace toksmith
