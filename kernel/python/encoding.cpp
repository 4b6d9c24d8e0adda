#include "engine/batch.h"
#include "engine/cuts.h"
#include "python/arrays.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

Batch run(const PyEngine& self, std::span<const Text> texts, const Request& request, Keep keep) {
  size_t size = texts.size();
  for (const Text& text : texts) size += text.size();
  const ReleaseIfLong release(size);
  return encode_batch(self.engine, texts, request, keep);
}

// A short text needs no plan, and its ids no memory of their own.
template <class Use>
auto with_ids(const PyEngine& self, const Text& text, const Request& request, Keep keep, Use use) {
  if (text.size() >= 2 * kSmallestShare) {
    const Batch batch = run(self, {&text, 1}, request, keep);
    return use(batch.ids, static_cast<size_t>(batch.bounds[1]));
  }
  const Engine::Lease encoder(self.engine);
  Buffer<Id>& ids = encoder->spare_ids();
  {
    const ReleaseIfLong release(text.size());
    encoder->encode(text, {0, text.size()}, request, ids);
  }
  return use(ids, ids.size());
}

nb::list encode(const PyEngine& self, nb::handle text, nb::handle add_special, nb::handle allowed,
                nb::handle threads) {
  return with_ids(self, read_text(text), read_request(add_special, allowed, threads), Keep::kIds,
                  [](std::span<const Id> ids, size_t) { return to_list(ids); });
}

size_t count(const PyEngine& self, nb::handle text, nb::handle add_special, nb::handle allowed,
             nb::handle threads) {
  return with_ids(self, read_text(text), read_request(add_special, allowed, threads), Keep::kCounts,
                  [](std::span<const Id>, size_t count) { return count; });
}

nb::object encode_array(const PyEngine& self, nb::handle object, nb::handle add_special,
                        nb::handle allowed, nb::handle threads) {
  const Text text = read_text(object);
  return to_array(
      run(self, {&text, 1}, read_request(add_special, allowed, threads), Keep::kIds).ids);
}

nb::tuple encode_all(const PyEngine& self, nb::handle texts, nb::handle add_special,
                     nb::handle allowed, nb::handle threads) {
  Batch batch =
      run(self, Texts(texts).texts, read_request(add_special, allowed, threads), Keep::kIds);
  return nb::make_tuple(to_array(std::move(batch.ids)), to_array(std::move(batch.bounds)));
}

nb::list count_all(const PyEngine& self, nb::handle texts, nb::handle add_special,
                   nb::handle allowed, nb::handle threads) {
  const Batch batch =
      run(self, Texts(texts).texts, read_request(add_special, allowed, threads), Keep::kCounts);
  nb::list counts = new_list();
  for (size_t i = 1; i < batch.bounds.size(); ++i)
    counts.append(batch.bounds[i] - batch.bounds[i - 1]);
  return counts;
}

nb::bytes trace(const PyEngine& self, nb::handle object, nb::handle add_special,
                nb::handle allowed) {
  const Text text = read_text(object);
  const Request request = read_request(add_special, allowed, nb::none());
  Buffer<Token> tokens;
  {
    const ReleaseIfLong release(text.size());
    Engine::Lease(self.engine)->trace(text, request, tokens);
  }
  return to_bytes(tokens);
}

nb::list traced_ids(const nb::bytes& rows) {
  const View view(rows);
  Buffer<Id> ids;
  for (const Token& token : view.items<Token>()) ids.push_back(static_cast<Id>(token.id));
  return to_list(ids);
}

nb::list traced_offsets(const nb::bytes& rows, bool in_bytes) {
  return to_pairs(View(rows).items<Token>(), in_bytes ? &Token::bytes : &Token::characters);
}

size_t next_cut(const PyEngine& self, nb::handle text, size_t from) {
  return next_safe_cut(self.engine.pipeline(), read_text(text), from, [] {});
}

void start_part(TextPart* self, nb::object text, nb::handle follows) {
  std::shared_ptr<const Sum> before;
  if (nb::isinstance<TextPart>(follows)) {
    before = nb::cast<const TextPart&>(follows).after;
  } else if (!follows.is_none()) {
    before.reset(new Sum{nb::cast<double>(follows)});
  }
  new (self) TextPart{text, before};
}

nb::list to_lists(nb::handle ids, nb::handle bounds) {
  const View id_view(ids), bound_view(bounds);
  const auto all = id_view.items<Id>();
  const auto ends = bound_view.items<u64>();
  nb::list rows = new_list();
  for (size_t i = 1; i < ends.size(); ++i) {
    const Range row{ends[i - 1], ends[i]};  // read once, as another thread may write to them
    if (row.start > row.end || row.end > all.size())
      throw BadArgument("the bounds don't fit the ids");
    rows.append(to_list(all.subspan(row.start, row.size())));
  }
  return rows;
}

}  // namespace

void bind_encoding(nb::module_& module) {
  nb::class_<TextPart>(module, "Part")
      .def("__init__", start_part, nb::arg(), kAny)
      .def("__len__", [](const TextPart& self) { return nb::len(self.text); })
      .def_prop_ro("sum", [](const TextPart& self) { return self.after->value.load(); });
  nb::class_<PyEngine>(module, "Engine")
      .def(nb::init<nb::object>())
      .def("encode", encode, kAny, kAny, kAny, kAny)
      .def("count", count, kAny, kAny, kAny, kAny)
      .def("encode_array", encode_array, kAny, kAny, kAny, kAny)
      .def("encode_batch", encode_all, kAny, kAny, kAny, kAny)
      .def("count_batch", count_all, kAny, kAny, kAny, kAny)
      .def("trace", trace, kAny, kAny, kAny)
      .def("next_cut", next_cut)
      .def_prop_ro("carries",
                   [](const PyEngine& self) { return self.engine.pipeline().carries(); });
  module.def("traced_ids", traced_ids);
  module.def("traced_offsets", traced_offsets);
  module.def("to_lists", to_lists);
}

}  // namespace toksmith::python
