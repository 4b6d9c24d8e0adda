#include "bpe/symbol_seams.h"

#include <numeric>

namespace toksmith {
namespace {

// Union-find: sets of symbols, each known by one of its members.
class Classes {
 public:
  explicit Classes(size_t symbols) : parents_(symbols) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Symbol find(Symbol symbol) {
    while (parents_[symbol] != symbol) symbol = parents_[symbol] = parents_[parents_[symbol]];
    return symbol;
  }

  void unite(Symbol one, Symbol other) {
    const Symbol root = find(other);
    parents_[find(one)] = root;
  }

 private:
  std::vector<Symbol> parents_;
};

}  // namespace

// Ends come from the merges and not from the spelling, so affixes and "<0x41>" need no rules.
SymbolSeams::Tables SymbolSeams::compile(size_t symbols, std::span<const Merge> merges) {
  Classes heads(symbols), tails(symbols);
  for (const Merge& merge : merges) {
    heads.unite(merge.join.symbol, merge.left);
    tails.unite(merge.join.symbol, merge.right);
  }
  Tables tables;
  for (Symbol symbol = 0; symbol < symbols; ++symbol)
    tables.ends.push_back({heads.find(symbol), tails.find(symbol)});

  // Many merges share their two ends, so four bits a merge leave nearly all bits clear.
  tables.joined.resize(std::bit_ceil(merges.size() / 2 + 1024));
  for (const Merge& merge : merges) {
    const size_t bit =
        hash(tables.ends[merge.left], tables.ends[merge.right]) & (8 * tables.joined.size() - 1);
    tables.joined[bit / 8] |= static_cast<u8>(1 << bit % 8);
  }
  return tables;
}

}  // namespace toksmith
