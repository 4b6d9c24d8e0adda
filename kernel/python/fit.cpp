#include "fit/chunker.h"
#include "fit/counts.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

using fit::Characters, fit::Chunker;

Characters characters(const PyImage& tables, const nb::str& text) {
  const size_t size = read_text(text).size();
  return {tables.image, PyUnicode_DATA(text.ptr()), size, PyUnicode_KIND(text.ptr())};
}

// A text's graphemes, with the objects that they point into.
struct Graphemes {
  Graphemes(nb::object tables, nb::str text)
      : owners{tables, text}, all(characters(nb::cast<const PyImage&>(tables), text)) {}

  size_t end(size_t start) const { return all.grapheme_end(std::min(start, all.size())); }

  auto last(size_t start, size_t end) const {
    end = std::min(end, all.size());
    return all.last_boundary({std::min(start, end), end});
  }

  const nb::object owners[2];
  const Characters all;
};

// As `tuple.__new__` would make it. A str and ints can be in no cycle, so the collector is spared.
nb::object new_chunk(nb::handle type, const nb::str& text, Range range, size_t tokens) {
  nb::object fields[] = {checked(PyUnicode_Substring(text.ptr(), range.start, range.end)),
                         nb::cast(range.start), nb::cast(range.end), nb::cast(tokens)};
  nb::object chunk =
      checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), std::size(fields)));
  for (size_t i = 0; i < std::size(fields); ++i)
    PyTuple_SET_ITEM(chunk.ptr(), i, fields[i].release().ptr());
  PyObject_GC_UnTrack(chunk.ptr());
  return chunk;
}

nb::list chunks(nb::type_object type, const PyImage& tables, const nb::str& text,
                const PyEngine& owner, nb::handle allowed, size_t room, size_t overlap,
                size_t wrapping) {
  const Text whole = read_text(text);
  const Characters all = characters(tables, text);
  const Request request = read_request(Py_False, allowed, nb::none());
  const ScanRule* const rule = fit::rule_for_spaces(nb::cast<const PyImage&>(owner.owner).image,
                                                    owner.engine.pipeline(), request.allowed);
  std::vector<Chunker::Counted> found;
  {
    const ReleaseIfLong release(whole.size());
    const Engine::Lease encoder(owner.engine);
    fit::Counts counts(whole, all, rule, encoder, request);
    found = Chunker(all, std::ref(counts), room, overlap).chunks();
  }
  nb::list chunks = new_list();
  for (const auto& [range, tokens] : found)
    chunks.append(new_chunk(type, text, range, tokens + wrapping));
  return chunks;
}

}  // namespace

void bind_fit(nb::module_& module) {
  nb::class_<Graphemes>(module, "Graphemes")
      .def(nb::init<nb::object, nb::str>())
      .def("end", &Graphemes::end)
      .def("last", &Graphemes::last);
  module.def("chunks", chunks);
}

}  // namespace toksmith::python
