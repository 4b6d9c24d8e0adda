// Wherever a piece is made, the merges inside it happen in the same order as when its bytes are
// merged alone. So each piece is only ever made by one pair, the last to be joined then, or is
// never made at all. Finding that pair for each piece, from the shortest up, turns a merge list
// and tiktoken's ranks into the same table, with at most one row a piece.
//
// A word that is a piece gets that id without merging only if the file says so, or if its bytes
// are seen here to merge into that piece.
#include "bpe/bpe_compiler.h"

#include <numeric>

#include "bpe/lay_out.h"

namespace toksmith {
namespace {

// A hash map from a pair of ids to a Join, for a known number of pairs.
class JoinMap {
 public:
  explicit JoinMap(size_t capacity) : rows_(std::bit_ceil(2 * capacity + 1)) {}

  Join get(Id left, Id right) { return row(left, right).join; }
  void set(Id left, Id right, Join join) { row(left, right) = {PairTable::key(left, right), join}; }

 private:
  struct Row {
    u64 key = 0;
    Join join;
  };

  Row& row(Id left, Id right) {
    const u64 key = PairTable::key(left, right);
    for (size_t at = mix(key);; ++at) {
      Row& row = rows_[at & (rows_.size() - 1)];
      if (row.key == key || row.join.rank == Join::kNever) return row;
    }
  }

  std::vector<Row> rows_;
};

struct Recipe {
  u32 rank;
  Id piece, left, right;
};

// The recipe of each piece that can be made, in the order of their ranks.
std::vector<Recipe> find_recipes(std::span<const Bytes> pieces,
                                 std::optional<std::span<const Id>> merges,
                                 std::span<const Id> byte_ids) {
  JoinMap listed(merges ? merges->size() / 2 : 0), used(pieces.size());
  for (u32 rank = 0; merges && rank < merges->size() / 2; ++rank) {
    listed.set((*merges)[2 * rank], (*merges)[2 * rank + 1], {rank, 0});
  }
  std::vector<Id> shortest_first(pieces.size());
  std::iota(shortest_first.begin(), shortest_first.end(), 0);
  std::ranges::stable_sort(shortest_first, {}, [&](Id id) { return pieces[id].size(); });

  std::vector<Recipe> recipes;
  HeapMerger merger;
  const Poll never = [] {};
  std::vector<Id> bytes, parts;
  for (const Id piece : shortest_first) {
    bytes.clear();
    parts.clear();
    for (const u8 byte : pieces[piece]) bytes.push_back(byte_ids[byte]);
    if (std::ranges::count(bytes, kNoId) > 0) continue;
    merger.merge(
        bytes, [&](Id left, Id right) { return used.get(left, right); }, {never},
        [&](Part part) { parts.push_back(part.symbol); });
    if (parts.size() != 2) continue;
    const u32 rank = merges ? listed.get(parts[0], parts[1]).rank : piece;
    if (rank == Join::kNever) continue;
    used.set(parts[0], parts[1], {rank, piece});
    recipes.push_back({rank, piece, parts[0], parts[1]});
  }
  std::ranges::sort(recipes, {}, &Recipe::rank);
  return recipes;
}

void index_pairs(std::span<const Recipe> recipes, std::span<const Bytes> pieces,
                 BpeTables& tables) {
  std::vector<Symbol> symbols(pieces.size());
  std::vector<Bytes> texts(tables.ids.size());
  for (Symbol symbol = 0; symbol < tables.ids.size(); ++symbol) {
    if (tables.ids[symbol] == kNoId) continue;
    symbols[tables.ids[symbol]] = symbol;
    texts[symbol] = pieces[tables.ids[symbol]];
  }
  tables.byte_pairs.assign(1 << 16, kNoSymbol);
  std::vector<u64> keys;
  std::vector<std::pair<Symbol, Symbol>> parts;
  for (const Recipe& recipe : recipes) {
    const Symbol left = symbols[recipe.left], right = symbols[recipe.right];
    if (left < 256 && right < 256) tables.byte_pairs[left | right << 8] = symbols[recipe.piece];
    keys.push_back(PairTable::key(left, right));
    parts.emplace_back(left, right);
  }
  tables.characters = WholeCharacters::compile(texts, parts);
  lay_out(
      keys.size(), [&](size_t i, u64 seed) { return PairTable::hash(keys[i], seed); },
      [&](size_t i, u64) { return keys[i] << 21 | symbols[recipes[i].piece]; }, tables.pair_seed,
      tables.pair_pilots, tables.pairs);
}

void index_words(std::span<const Bytes> pieces, bool whole_words, BpeTables& tables) {
  std::vector<Id> ids = tables.ids;
  if (whole_words) {
    ids.resize(pieces.size());
    std::iota(ids.begin(), ids.end(), 0);
  }
  std::erase_if(ids, [&](Id id) { return id == kNoId || pieces[id].empty(); });
  for (const Id id : ids) {
    tables.longest_piece = std::max(tables.longest_piece, static_cast<u32>(pieces[id].size()));
  }
  lay_out(
      ids.size(), [&](size_t i, u64 seed) { return hash_bytes(pieces[ids[i]], seed); },
      [&](size_t i, u64 hash) { return ByteBpe::word_tag(hash) | ids[i]; }, tables.word_seed,
      tables.word_pilots, tables.words);
}

std::vector<Bytes> never_made(std::span<const Bytes> pieces, std::span<const Id> made) {
  std::vector<Bytes> others(pieces.begin(), pieces.end());
  for (const Id id : made) {
    if (id != kNoId) others[id] = {};
  }
  return others;
}

}  // namespace

BpeTables compile_bpe(std::span<const Bytes> pieces, std::optional<std::span<const Id>> merges,
                      bool whole_words) {
  check_limits(pieces.size(), merges.value_or(std::span<const Id>()));
  BpeTables tables;
  tables.ids.assign(256, kNoId);
  for (Id id = 0; id < pieces.size(); ++id) {
    if (pieces[id].size() == 1) tables.ids[pieces[id][0]] = id;
  }
  const std::vector<Recipe> recipes = find_recipes(pieces, merges, tables.ids);
  for (const Recipe& recipe : recipes) tables.ids.push_back(recipe.piece);
  index_pairs(recipes, pieces, tables);
  index_words(pieces, whole_words, tables);
  tables.seams = Seams::compile_ideographs(
      pieces, whole_words ? never_made(pieces, tables.ids) : std::vector<Bytes>());
  return tables;
}

}  // namespace toksmith
