#include "bpe/join_table.h"

#include "bpe/lay_out.h"

namespace toksmith {

JoinTable::Tables JoinTable::compile(std::span<const Merge> merges) {
  const auto key_of = [&](size_t i) { return PairRanks::key(merges[i].left, merges[i].right); };
  const auto hash_of = [&](size_t i, u64 seed) { return PairRanks::hash(key_of(i), seed); };
  Tables tables;
  lay_out(
      merges.size(), hash_of, [&](size_t i, u64) { return key_of(i) << 21 | merges[i].join.rank; },
      tables.seed, tables.pilots, tables.ranks);
  tables.made.resize(tables.ranks.size());
  const PerfectHash places(tables.pilots, tables.ranks.size());
  for (size_t i = 0; i < merges.size(); ++i)
    tables.made[places.slot(hash_of(i, mix(tables.seed)))] = merges[i].join.symbol;
  return tables;
}

}  // namespace toksmith
