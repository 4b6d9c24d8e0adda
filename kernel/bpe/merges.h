// Every pair of symbols that a rule may join. `pieces` is indexed by symbol, and empty
// where there is none.
#pragma once

#include "bpe/heap_merge.h"

namespace toksmith {

struct Merge {
  Symbol left, right;
  Join join;
};

// `list` holds the left and right symbol of each merge in order; a pair listed twice has its later
// place. A merge makes the left piece followed by the right one, less its first `prefix_size`
// bytes.
std::vector<Merge> listed_merges(std::span<const Bytes> pieces, std::span<const Symbol> list,
                                 size_t prefix_size);

// Any two pieces that spell a third, with that one's rank.
std::vector<Merge> ranked_merges(std::span<const Bytes> pieces, std::span<const u32> ranks);

// Refuses a vocabulary or a list whose numbers don't fit in a Symbol.
void check_limits(size_t symbols, std::span<const Symbol> list);

}  // namespace toksmith
