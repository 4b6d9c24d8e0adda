#include "engine/batch.h"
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

size_t count(const Engine& engine, const Text& text, const Request& request) {
  const ReleaseIfLong release(text.size());
  if (text.size() >= 2 * kSmallestShare)
    return static_cast<size_t>(encode_batch(engine, {&text, 1}, request, Keep::kCounts).bounds[1]);
  const Engine::Lease encoder(engine);
  Buffer<Id>& ids = encoder->spare_ids();
  encoder->encode(text, {0, text.size()}, request, ids);
  return ids.size();
}

void new_graphemes(Characters* self, const PyImage& tables, const nb::str& text) {
  new (self) Characters(characters(tables, text));
}

void new_chunker(Chunker* self, const PyImage& tables, const nb::str& text, const PyEngine& owner,
                 nb::handle allowed, size_t room, size_t overlap) {
  const auto count_range = [&engine = owner.engine, whole = read_text(text),
                            request = read_request(Py_False, allowed, nb::none())](Range range) {
    return count(engine, whole.slice(range), request);
  };
  new (self) Chunker(characters(tables, text), count_range, room, overlap);
}

nb::object next_chunk(Chunker& self, size_t start, size_t done) {
  const auto chunk = self.next(within(self.breaks().text(), start, done));
  return chunk ? nb::object(nb::make_tuple(chunk->range.end, chunk->tokens)) : nb::none();
}

nb::tuple next_word(const Chunker& self, size_t start, size_t end) {
  const Characters& text = self.breaks().text();
  const Range range = within(text, start, end);
  const size_t gap = self.breaks().first(fit::Rank::kWord, range);
  return nb::make_tuple(gap, text.skip_spaces({gap, range.end}));
}

}  // namespace

// Both classes point into the objects that they are made from.
void bind_fit(nb::module_& module) {
  nb::class_<Characters>(module, "Graphemes")
      .def("__init__", new_graphemes, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("end", [](const Characters& self,
                     size_t start) { return self.grapheme_end(std::min(start, self.size())); })
      .def("last", [](const Characters& self, size_t start, size_t end) {
        return self.last_boundary(within(self, start, end));
      });
  nb::class_<Chunker>(module, "Chunker")
      .def("__init__", new_chunker, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(),
           nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>())
      .def("next", next_chunk)
      .def("next_word", next_word);
}

}  // namespace toksmith::python
