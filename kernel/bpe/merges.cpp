#include "bpe/merges.h"

namespace toksmith {
namespace {

// A hash map from a piece to its symbol.
class SymbolMap {
 public:
  explicit SymbolMap(std::span<const Bytes> pieces)
      : pieces_(pieces), slots_(std::bit_ceil(2 * pieces.size() + 1), kNoSymbol) {
    for (Symbol symbol = 0; symbol < pieces.size(); ++symbol) {
      const Bytes piece = pieces[symbol];
      if (piece.empty()) continue;
      slots_[slot(piece)] = symbol;
      has_size_.resize(std::max(has_size_.size(), piece.size() + 1));
      has_size_[piece.size()] = true;
    }
  }

  bool has_size(size_t size) const { return size < has_size_.size() && has_size_[size]; }
  Symbol find(Bytes piece) const { return slots_[slot(piece)]; }

 private:
  size_t slot(Bytes piece) const {
    for (size_t at = mix(hash_bytes(piece));; ++at) {
      at &= slots_.size() - 1;
      if (slots_[at] == kNoSymbol || std::ranges::equal(pieces_[slots_[at]], piece)) return at;
    }
  }

  std::span<const Bytes> pieces_;
  std::vector<Symbol> slots_;
  std::vector<bool> has_size_;
};

}  // namespace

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
