#include "documents/insert_ids.h"
#include "documents/json_field.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

nb::bytes text_in(const Column& self, size_t index) {
  if (index >= self.texts.size()) throw nb::index_error();
  return to_bytes(self.texts[index]);
}

nb::tuple json_field(const nb::bytes& block, const nb::bytes& name) {
  const nb::bytes data(nullptr, block.size() + kFieldSlack);
  const Bytes lines = bytes_of(block), wanted = bytes_of(name);
  u8* const out = const_cast<u8*>(bytes_of(data).data());  // nobody else has seen it yet
  FieldTexts found;
  {
    const ReleaseIfLong release(lines.size());
    found = read_json_field(lines, wanted, out);
  }
  Column column;
  column.add(data, to_bytes(found.bounds));
  nb::list doubted = new_list();
  for (const DoubtedLine& line : found.doubted) {
    doubted.append(
        nb::make_tuple(line.texts_before, line.lines_before, line.bytes.start, line.bytes.end));
  }
  return nb::make_tuple(std::move(column), doubted, found.lines);
}

template <class Stored>
nb::bytes inserted(nb::handle ids_object, nb::handle places_object, nb::handle added_object) {
  const View ids_view(ids_object), places_view(places_object), added_view(added_object);
  const auto ids = ids_view.items<Id>(), added = added_view.items<Id>();
  const auto places = places_view.items<u64>();
  if (places.size() != added.size()) throw nb::value_error("each added id needs one place");
  const nb::bytes data(nullptr, (ids.size() + added.size()) * sizeof(Stored));
  Stored* const out = static_cast<Stored*>(const_cast<void*>(data.data()));
  {
    const ReleaseIfLong release(ids.size());
    insert_ids(ids, places, added, out);
  }
  return data;
}

}  // namespace

void bind_documents(nb::module_& module) {
  nb::class_<Column>(module, "Column")
      .def(nb::init<>())
      .def("add", &Column::add)
      .def("__len__", [](const Column& self) { return self.texts.size(); })
      .def("__getitem__", text_in);
  module.def("json_field", json_field);
  module.def("inserted_16", inserted<u16>);
  module.def("inserted_32", inserted<u32>);
}

}  // namespace toksmith::python
