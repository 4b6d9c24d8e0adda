#include "bpe/merges.h"

#include "base/piece_list.h"

namespace toksmith {

void check_limits(size_t symbols, std::span<const Symbol> list) {
  const auto is_symbol = [&](Symbol symbol) { return symbol < symbols; };
  if (symbols + 256 > kNoSymbol || list.size() / 2 >= Join::kNever ||
      !std::ranges::all_of(list, is_symbol)) {
    throw BadTables("the vocabulary's ids or merges are out of range");
  }
}

std::vector<Merge> listed_merges(std::span<const Bytes> spans, std::span<const Symbol> list,
                                 size_t prefix_size) {
  check_limits(spans.size(), list);
  const PieceList pieces(spans);
  const Buffer<Symbol> products = PieceIndex(pieces).find_joined(list, prefix_size);
  std::vector<Merge> merges;
  merges.reserve(list.size() / 2);
  // To find a pair that is listed again, the merges whose pairs share a hash are linked.
  std::vector<u32> last_of(std::bit_ceil(list.size() / 2), kNoId), previous;
  previous.reserve(list.size() / 2);
  const auto chain_of = [&](size_t rank) {
    return &last_of[mix(u64{list[2 * rank]} << 21 | list[2 * rank + 1]) & (last_of.size() - 1)];
  };
  for (u32 rank = 0; rank < list.size() / 2; ++rank) {
    const Symbol left = list[2 * rank], right = list[2 * rank + 1];
    if (rank + 16 < products.size()) prefetch(chain_of(rank + 16));
    const Symbol made = products[rank];
    if (made == kNoId || (prefix_size > 0 && pieces[right].size() < prefix_size)) continue;
    u32& last = *chain_of(rank);
    u32 same = last;
    while (same != kNoId && (merges[same].left != left || merges[same].right != right))
      same = previous[same];
    if (same != kNoId) {
      merges[same].join.rank = rank;
      continue;
    }
    previous.push_back(std::exchange(last, static_cast<u32>(merges.size())));
    merges.push_back({left, right, {rank, made}});
  }
  return merges;
}

std::vector<Merge> ranked_merges(std::span<const Bytes> spans, std::span<const u32> ranks) {
  check_limits(spans.size(), {});
  const PieceList pieces(spans);
  const PieceIndex symbols(pieces);
  std::vector<bool> has_size;
  for (Symbol symbol = 0; symbol < pieces.size(); ++symbol) {
    has_size.resize(std::max(has_size.size(), pieces[symbol].size() + 1));
    has_size[pieces[symbol].size()] = true;
  }
  std::vector<Merge> merges;
  for (Symbol made = 0; made < std::min(pieces.size(), ranks.size()); ++made) {
    const Bytes piece = pieces[made];
    for (size_t at = 1; at < piece.size(); ++at) {
      // Sizes come first, or one huge piece would take quadratic time.
      if (!has_size[at] || !has_size[piece.size() - at]) continue;
      const Symbol left = symbols.find(piece.first(at));
      const Symbol right = left == kNoId ? kNoId : symbols.find(piece.subspan(at));
      if (right != kNoId) merges.push_back({left, right, {ranks[made], made}});
    }
  }
  return merges;
}

}  // namespace toksmith
