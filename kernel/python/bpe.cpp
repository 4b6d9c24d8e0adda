#include "bpe/bpe_compiler.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

nb::dict bpe_tables(const nb::list& pieces, nb::handle merges, bool whole_words) {
  std::optional<View> view;
  std::optional<std::span<const Id>> pairs;
  if (!merges.is_none()) pairs = view.emplace(merges).items<Id>();
  const BpeTables built = compile_bpe(read_pieces(pieces), pairs, whole_words);
  nb::dict tables;
  tables["ids"] = to_bytes(built.ids);
  tables["byte_pairs"] = to_bytes(built.byte_pairs);
  tables["pairs"] = to_bytes(built.pairs);
  tables["words"] = to_bytes(built.words);
  tables["pair_pilots"] = to_bytes(built.pair_pilots);
  tables["word_pilots"] = to_bytes(built.word_pilots);
  tables["pair_seed"] = to_bytes(std::span(&built.pair_seed, 1));
  tables["word_seed"] = to_bytes(std::span(&built.word_seed, 1));
  tables["longest_piece"] = to_bytes(std::span(&built.longest_piece, 1));
  return tables;
}

}  // namespace

void bind_bpe(nb::module_& module) { module.def("bpe_tables", bpe_tables, kAny, kAny, kAny); }

}  // namespace toksmith::python
