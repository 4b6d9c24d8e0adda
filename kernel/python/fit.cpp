#include "fit/chunker.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

using fit::Characters, fit::Chunker;

Characters characters(const PyImage& tables, const nb::str& text) {
  const size_t size = read_text(text).size();
  return {tables.image, PyUnicode_DATA(text.ptr()), size, PyUnicode_KIND(text.ptr())};
}

Range within(const Characters& text, size_t start, size_t end) {
  end = std::min(end, text.size());
  return {std::min(start, end), end};
}

void new_graphemes(Characters* self, const PyImage& tables, const nb::str& text) {
  new (self) Characters(characters(tables, text));
}

nb::list chunks(const PyImage& tables, const nb::str& text, const PyEngine& owner,
                nb::handle allowed, size_t room, size_t overlap, size_t wrapping) {
  const Text whole = read_text(text);
  const Characters all = characters(tables, text);
  const Request request = read_request(Py_False, allowed, nb::none());
  std::vector<Chunker::Counted> found;
  {
    const ReleaseIfLong release(whole.size());
    const Engine::Lease encoder(owner.engine);
    encoder->expect(whole.size());
    const auto count = [&, calls = u8{0}](Range range) mutable {
      if (++calls == 0) request.poll();
      Buffer<Id>& ids = encoder->spare_ids();
      ids.clear();
      encoder->encode(whole.slice(range), {0, range.size()}, request, ids);
      return ids.size();
    };
    found = Chunker(all, count, room, overlap).chunks();
  }
  nb::list rows;
  for (const auto& [range, tokens] : found) {
    const nb::object part = checked(PyUnicode_Substring(text.ptr(), range.start, range.end));
    rows.append(nb::make_tuple(part, range.start, range.end, tokens + wrapping));
  }
  return rows;
}

}  // namespace

void bind_fit(nb::module_& module) {
  nb::class_<Characters>(module, "Graphemes")
      .def("__init__", new_graphemes, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("end", [](const Characters& self,
                     size_t start) { return self.grapheme_end(std::min(start, self.size())); })
      .def("last", [](const Characters& self, size_t start, size_t end) {
        return self.last_boundary(within(self, start, end));
      });
  module.def("chunks", chunks);
}

}  // namespace toksmith::python
