// Images, and the loops that compiling one needs.
#include <nanobind/stl/string_view.h>

#include "base/piece_table.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

nb::dict piece_table(const nb::list& pieces) {
  const PieceTable::Tables built = PieceTable::compile(read_pieces(pieces));
  nb::dict tables;
  tables["slots"] = to_bytes(built.slots);
  tables["long_pieces"] = to_bytes(built.long_pieces);
  return tables;
}

nb::list rewrite(const PyImage& image, const nb::list& texts) {
  const std::vector<Stage> stages = make_stages(image.image, search_by_regex);
  std::vector<Buffer<u8>> scratch(stages.size());
  nb::list results;
  for (Bytes text : read_pieces(texts)) {
    for (size_t i = 0; i < stages.size() && !text.empty(); ++i) {
      scratch[i].clear();
      text = std::get<Rewriting>(stages[i]).rewriter->rewrite(text, scratch[i], nullptr);
    }
    results.append(to_bytes(text));
  }
  return results;
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<PyImage>(module, "Image")
      .def(nb::init<nb::handle>())
      .def("table", [](const PyImage& self, std::string_view name) {
        return to_bytes(self.image.table<u8>(name));
      });
  module.def("checksum", [](nb::handle data) { return checksum(View(data).items()); });
  module.def("piece_table", piece_table);
  module.def("trie",
             [](const nb::list& keys) { return to_bytes(Trie::compile(read_pieces(keys))); });
  module.def("rewrite", rewrite);
}

}  // namespace toksmith::python
