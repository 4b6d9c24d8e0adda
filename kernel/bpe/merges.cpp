#include "bpe/merges.h"

#include "bpe/symbol_map.h"

namespace toksmith {

void check_limits(size_t symbols, std::span<const Symbol> list) {
  const auto is_symbol = [&](Symbol symbol) { return symbol < symbols; };
  if (symbols + 256 > kNoSymbol || list.size() / 2 >= Join::kNever ||
      !std::ranges::all_of(list, is_symbol)) {
    throw BadTables("the vocabulary's ids or merges are out of range");
  }
}

std::vector<Merge> listed_merges(std::span<const Bytes> pieces, std::span<const Symbol> list,
                                 size_t prefix_size) {
  check_limits(pieces.size(), list);
  const SymbolMap symbols(pieces);
  std::vector<Merge> merges;
  std::vector<u8> joined;
  for (u32 rank = static_cast<u32>(list.size() / 2); rank-- > 0;) {
    const Symbol left = list[2 * rank], right = list[2 * rank + 1];
    if (pieces[right].size() < prefix_size) continue;
    joined.assign(pieces[left].begin(), pieces[left].end());
    std::ranges::copy(pieces[right].subspan(prefix_size), std::back_inserter(joined));
    const Symbol made = symbols.find(joined);
    if (made != kNoSymbol) merges.push_back({left, right, {rank, made}});
  }
  const auto pair_of = [](const Merge& merge) { return u64{merge.left} << 32 | merge.right; };
  std::ranges::stable_sort(merges, {}, pair_of);
  merges.erase(std::ranges::unique(merges, {}, pair_of).begin(), merges.end());
  return merges;
}

std::vector<Merge> ranked_merges(std::span<const Bytes> pieces, std::span<const u32> ranks) {
  check_limits(pieces.size(), {});
  const SymbolMap symbols(pieces);
  std::vector<Merge> merges;
  for (Symbol made = 0; made < std::min(pieces.size(), ranks.size()); ++made) {
    const Bytes piece = pieces[made];
    for (size_t at = 1; at < piece.size(); ++at) {
      // Sizes come first, or one huge piece would take quadratic time.
      if (!symbols.has_size(at) || !symbols.has_size(piece.size() - at)) continue;
      const Symbol left = symbols.find(piece.first(at));
      const Symbol right = left == kNoSymbol ? kNoSymbol : symbols.find(piece.subspan(at));
      if (right != kNoSymbol) merges.push_back({left, right, {ranks[made], made}});
    }
  }
  return merges;
}

}  // namespace toksmith
