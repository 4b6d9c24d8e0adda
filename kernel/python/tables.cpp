// Images, and the loops that compiling one needs.
#include <nanobind/stl/string_view.h>

#include "base/piece_table.h"
#include "bpe/merges.h"
#include "bpe/symbol_map.h"
#include "normalizers/charsmap_survey.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

nb::dict piece_table(const nb::list& pieces) {
  const PieceTable::Tables built = PieceTable::compile(read_pieces(pieces));
  nb::dict tables = new_dict();
  tables["slots"] = to_bytes(built.slots);
  tables["long_pieces"] = to_bytes(built.long_pieces);
  return tables;
}

nb::list unspell(nb::handle pieces, const nb::str& alphabet) {
  std::vector<int> byte_of;  // by code point
  for (int byte = 0; byte < PyUnicode_GetLength(alphabet.ptr()); ++byte) {
    const Py_UCS4 code = PyUnicode_READ_CHAR(alphabet.ptr(), byte);
    byte_of.resize(std::max<size_t>(byte_of.size(), code + 1), -1);
    byte_of[code] = byte;
  }
  nb::list all = new_list();
  std::vector<u8> bytes;
  for (const nb::handle piece : pieces) {
    const Py_ssize_t size = PyUnicode_Check(piece.ptr()) ? PyUnicode_GetLength(piece.ptr()) : -1;
    bytes.clear();
    for (Py_ssize_t i = 0; i < size; ++i) {
      const Py_UCS4 code = PyUnicode_READ_CHAR(piece.ptr(), i);
      if (code < byte_of.size() && byte_of[code] >= 0)
        bytes.push_back(static_cast<u8>(byte_of[code]));
    }
    all.append(std::ssize(bytes) == size ? nb::object(to_bytes(bytes)) : nb::none());
  }
  return all;
}

nb::bytes merge_ids(const nb::list& list, nb::handle merges, size_t prefix_size) {
  const std::vector<Bytes> pieces = read_pieces(list);
  check_limits(pieces.size(), {});
  const SymbolMap symbols(pieces);
  const auto find = [&](Bytes piece) {
    const Symbol symbol = symbols.find(piece);
    if (symbol != kNoSymbol) return symbol;
    PyErr_SetObject(PyExc_KeyError, to_bytes(piece).ptr());
    throw nb::python_error();
  };
  Buffer<Id> ids;
  Buffer<u8> scratch[2], joined;
  for (const nb::handle merge : merges) {
    const nb::tuple pair(merge);
    if (pair.size() != 2) throw BadTables("a merge is not two pieces");
    const Bytes left = read_text(pair[0]).utf8(scratch[0]);
    const Bytes right = read_text(pair[1]).utf8(scratch[1]);
    joined.clear();
    joined.append(left);
    joined.append(right.subspan(std::min(prefix_size, right.size())));
    symbols.prefetch(joined);
    ids.push_back(find(left));
    ids.push_back(find(right));
    find(joined);
  }
  return to_bytes(ids);
}

nb::list rewrite(const PyImage& image, const nb::list& texts) {
  const std::vector<Stage> stages = make_stages(image.image);
  std::vector<Buffer<u8>> scratch(stages.size());
  nb::list results = new_list();
  for (Bytes text : read_pieces(texts)) {
    for (size_t i = 0; i < stages.size() && !text.empty(); ++i) {
      scratch[i].clear();
      text = std::get<Rewriting>(stages[i]).rewriter->rewrite(text, scratch[i], nullptr);
    }
    results.append(to_bytes(text));
  }
  return results;
}

nb::list find_matches(const PyImage& image, const nb::bytes& text) {
  Characters scratch;
  Words matches;
  if (text.size() > 0) Patterns(image.image).find(bytes_of(text), scratch, matches);
  nb::list found = new_list();
  for (size_t i = 0; i < matches.size(); ++i)
    found.append(nb::make_tuple(matches[i].start, matches[i].end));
  return found;
}

nb::tuple survey(nb::handle units, const nb::bytes& texts) {
  const CharsmapSurvey found = survey_charsmap(View(units).items<u32>(), bytes_of(texts));
  return nb::make_tuple(to_bytes(found.pairs),
                        found.telltales ? nb::object(to_bytes(*found.telltales)) : nb::none(),
                        to_bytes(found.spaces));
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
  module.def("unspell", unspell);
  module.def("merge_ids", merge_ids);
  module.def("seams",
             [](const nb::list& pieces) { return to_bytes(Seams::compile(read_pieces(pieces))); });
  module.def("find_matches", find_matches);
  module.def("rewrite", rewrite);
  module.def("survey_charsmap", survey);
}

}  // namespace toksmith::python
