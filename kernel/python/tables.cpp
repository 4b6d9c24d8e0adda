// Images, and the loops that compiling one needs.
#include <nanobind/stl/string_view.h>

#include "base/piece_list.h"
#include "base/piece_table.h"
#include "decoding/end_pieces.h"
#include "normalizers/charsmap_survey.h"
#include "python/module.h"
#include "text/code_table_builder.h"

namespace toksmith::python {
namespace {

nb::dict piece_table(const PieceList& pieces) {
  const nb::object slots = checked(PyBytes_FromStringAndSize(
      nullptr, static_cast<Py_ssize_t>(pieces.size() * sizeof(ShortBytes))));
  nb::dict tables = new_dict();
  tables["long_pieces"] = to_bytes(PieceTable::compile(pieces, PyBytes_AS_STRING(slots.ptr())));
  tables["slots"] = slots;
  return tables;
}

nb::dict end_pieces(const PieceList& pieces, const PieceList& middle) {
  const EndPieces::Tables built = EndPieces::compile(pieces, middle);
  nb::dict tables = piece_table(built.others);
  tables["changes"] = to_bytes(built.changes);
  tables["other_ids"] = to_bytes(built.other_ids);
  return tables;
}

int lend_memory(PyObject* self, Py_buffer* view, int flags) {
  const Memory& memory = *nb::inst_ptr<Memory>(self);
  const Py_ssize_t size = static_cast<Py_ssize_t>(memory.size());
  return PyBuffer_FillInfo(view, self, memory.data(), size, false, flags);
}

nb::object blank_memory(size_t size) {
  // From a quarter of a huge page on, a whole one costs less than the faults of small ones.
  constexpr size_t kHugePage = 2 << 20;
  const size_t room = std::max(size, size < kHugePage / 4 ? 1 : kHugePage);
  const nb::object view = checked(PyMemoryView_FromObject(nb::cast(Memory::zeroed(room)).ptr()));
  return checked(PySequence_GetSlice(view.ptr(), 0, static_cast<Py_ssize_t>(size)));
}

size_t checked_code(size_t code) {
  if (code >= CodeTableBuilder::kCodes) throw nb::index_error();
  return code;
}

void change_ranges(CodeTableBuilder& table, nb::handle ranges, u8 kept, u8 added) {
  for (const nb::handle range : ranges) {
    const size_t end = std::min(nb::cast<size_t>(range[1]), CodeTableBuilder::kCodes);
    table.change({nb::cast<size_t>(range[0]), end}, kept, added);
  }
}

nb::dict code_tables(const CodeTableBuilder& table, const nb::str& name) {
  const CodeTableBuilder::Tables built = table.tables();
  nb::dict tables = new_dict();
  tables[name + nb::str(".index")] = to_bytes(built.index);
  tables[name + nb::str(".blocks")] = to_bytes(built.blocks);
  return tables;
}

// The tables of `Replacements`, from a dict of code points to texts.
nb::dict replacements(const nb::dict& replaced) {
  std::vector<std::pair<size_t, nb::object>> rows;
  for (const auto [code, parts] : replaced)
    rows.emplace_back(checked_code(nb::cast<size_t>(code)), nb::borrow(parts));
  std::ranges::sort(rows, {}, [](const auto& row) { return row.first; });
  CodeTableBuilder places(0);
  std::vector<u16> earlier;
  std::vector<u32> bounds = {0};
  Buffer<u8> texts, scratch;
  for (const auto& [code, parts] : rows) {
    while (earlier.size() <= code / 64) earlier.push_back(static_cast<u16>(bounds.size() - 1));
    places.change({code, code + 1}, 0, static_cast<u8>(bounds.size() - earlier.back()));
    texts.append(read_text(parts).utf8(scratch));
    bounds.push_back(static_cast<u32>(texts.size()));
  }
  nb::dict tables = code_tables(places, nb::str("places"));
  tables["earlier"] = to_bytes(earlier);
  tables["bounds"] = to_bytes(bounds);
  tables["texts"] = to_bytes(texts);
  return tables;
}

void bind_code_table(nb::module_& module) {
  using Table = CodeTableBuilder;
  nb::class_<Table>(module, "CodeTable")
      .def(nb::init<u8>(), nb::arg("fill") = 0)
      .def("__getitem__", [](Table& self, size_t code) { return self.get(checked_code(code)); })
      .def("__setitem__", [](Table& self, size_t code,
                             u8 value) { self.change({checked_code(code), code + 1}, 0, value); })
      .def("set",
           [](Table& self, nb::handle ranges, u8 value) { change_ranges(self, ranges, 0, value); })
      .def("add_bit",
           [](Table& self, nb::handle ranges, u8 bit) { change_ranges(self, ranges, 0xFF, bit); })
      .def("tables", code_tables);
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
  static PyType_Slot lends[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(lend_memory)}, {}};
  nb::class_<Memory>(module, "_Memory", nb::type_slots(lends));
  module.def("blank_memory", blank_memory);
  bind_code_table(module);
  module.def("replacements", replacements);
  module.def("checksum", [](nb::handle data) { return checksum(View(data).items()); });
  module.def("end_pieces", end_pieces);
  module.def("piece_table", piece_table);
  module.def("trie", [](const PieceList& keys) { return to_bytes(Trie::compile(keys)); });
  module.def("seams",
             [](const PieceList& pieces) { return to_bytes(Seams::compile(pieces.spans())); });
  module.def("find_matches", find_matches);
  module.def("rewrite", rewrite);
  module.def("survey_charsmap", survey);
}

}  // namespace toksmith::python
