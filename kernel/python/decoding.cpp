#include "decoding/decoder.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

struct PyDecoder {
  explicit PyDecoder(nb::object source)
      : owner(std::move(source)),
        decoder(nb::cast<const PyImage&>(owner).image.within("decoder")) {}

  const nb::object owner;
  const Decoder decoder;
};

Buffer<u8> join(const Decoder& decoder, nb::handle object, nb::handle skip_special) {
  const Ids ids(object);
  Buffer<u8> bytes;
  bytes.room_for(6 * ids.values().size());
  const size_t taken =
      decoder.decode(ids.values(), static_cast<bool>(nb::bool_(skip_special)), bytes);
  if (taken < ids.values().size()) ids.refuse(taken, decoder.tokens().size());
  return bytes;
}

nb::bytes decode_bytes(const PyDecoder& self, nb::handle ids, nb::handle skip_special) {
  return to_bytes(join(self.decoder, ids, skip_special));
}

nb::object decode(const PyDecoder& self, nb::handle ids, nb::handle skip_special,
                  const char* errors) {
  const Buffer<u8> bytes = join(self.decoder, ids, skip_special);
  PyObject* text = PyUnicode_DecodeUTF8(reinterpret_cast<const char*>(bytes.data()),
                                        static_cast<Py_ssize_t>(bytes.size()), errors);
  if (!text) throw nb::python_error();
  return nb::steal(text);
}

nb::list token_bytes(const PyDecoder& self) {
  const PieceTable& tokens = self.decoder.tokens();
  nb::list all;
  for (Id id = 0; id < tokens.size(); ++id)
    all.append(tokens.contains(id) ? nb::object(to_bytes(tokens[id])) : nb::none());
  return all;
}

}  // namespace

void bind_decoding(nb::module_& module) {
  nb::class_<PyDecoder>(module, "Decoder")
      .def(nb::init<nb::object>())
      .def("decode", decode, kAny, kAny, kAny)
      .def("decode_bytes", decode_bytes, kAny, kAny)
      .def("token_bytes", token_bytes);
}

}  // namespace toksmith::python
