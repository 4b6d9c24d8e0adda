#include "python/decoding.h"

#include "decoding/characters.h"
#include "python/ids.h"
#include "text/utf8.h"

namespace toksmith::python {
namespace {

// One call's use of its thread's buffers. No Python code may run meanwhile.
struct Scratch {
  ~Scratch() {
    ids.recycle();
    bytes.recycle();
  }

  static inline thread_local Buffer<Id> ids;
  static inline thread_local Buffer<u8> bytes;
};

// Moves `progress` only if every id is known.
Buffer<u8> join(const Decoder& decoder, nb::handle object, nb::handle skip_special,
                Decoder::Progress& progress, bool final) {
  const Ids ids(object);
  Buffer<u8> bytes;
  bytes.room_for(6 * ids.values().size() + PieceTable::kJoinRoom);
  const bool skips = is_true(skip_special);
  Decoder::Progress next = progress;
  const size_t taken = decoder.feed(ids.values(), skips, next, bytes);
  if (taken < ids.values().size()) ids.refuse(taken, decoder.tokens().size());
  if (final) decoder.finish(next, bytes);
  progress = next;
  return bytes;
}

Buffer<u8> join_all(const Decoder& decoder, nb::handle ids, nb::handle skip_special) {
  Decoder::Progress progress;
  return join(decoder, ids, skip_special, progress, /*final=*/true);
}

nb::bytes feed(const PyDecoder& self, nb::handle ids, nb::handle skip_special,
               Decoder::Progress& progress, bool final) {
  return to_bytes(join(self.decoder, ids, skip_special, progress, final));
}

nb::bytes decode_bytes(const PyDecoder& self, nb::handle ids, nb::handle skip_special) {
  return to_bytes(join_all(self.decoder, ids, skip_special));
}

// What `PyUnicode_DecodeUTF8` gives, for bytes that are UTF-8.
nb::object to_str(Bytes bytes, const CharacterSurvey& survey) {
  if (survey.count == 1)  // Python shares its shortest strings
    return checked(PyUnicode_FromOrdinal(static_cast<int>(character_at(bytes, 0).code)));
  nb::object text = checked(PyUnicode_New(static_cast<Py_ssize_t>(survey.count), survey.limit));
  if (survey.count == 0) return text;
  void* const out = PyUnicode_DATA(text.ptr());
  if (survey.limit == 0x7F) {
    std::memcpy(out, bytes.data(), bytes.size());
  } else if (survey.limit == 0xFF) {
    write_characters(bytes, static_cast<u8*>(out));
  } else if (survey.limit == 0xFFFF) {
    write_characters(bytes, static_cast<u16*>(out));
  } else {
    write_characters(bytes, static_cast<u32*>(out));
  }
  return text;
}

nb::object decode(const PyDecoder& self, nb::handle ids, nb::handle skip_special,
                  const char* errors) {
  const Buffer<u8> bytes = join_all(self.decoder, ids, skip_special);
  if (const auto survey = survey_characters(bytes)) return to_str(bytes, *survey);
  return run_python(PyUnicode_DecodeUTF8, reinterpret_cast<const char*>(bytes.data()),
                    static_cast<Py_ssize_t>(bytes.size()), errors);
}

nb::list checked_ids(const PyDecoder& self, nb::handle object, nb::handle skip_special) {
  const Ids ids(object);
  const PieceTable& tokens = self.decoder.tokens();
  const bool skips = is_true(skip_special);
  Buffer<Id> kept;
  for (size_t i = 0; i < ids.values().size(); ++i) {
    const Id id = ids.values()[i];
    if (!tokens.contains(id)) ids.refuse(i, tokens.size());
    if (!skips || !self.decoder.is_special(id)) kept.push_back(id);
  }
  return to_list(kept);
}

nb::list token_bytes(const PyDecoder& self) {
  const PieceTable& tokens = self.decoder.tokens();
  nb::list all = new_list();
  for (Id id = 0; id < tokens.size(); ++id)
    all.append(tokens.contains(id) ? nb::object(to_bytes(tokens[id])) : nb::none());
  return all;
}

nb::tuple skim_utf8(const nb::bytes& data) {
  const Bytes text = bytes_of(data);
  size_t end = text.empty() ? 0 : text.size() - 1;  // the last character may be cut short
  while (end > 0 && is_continuation(text[end])) --end;
  if (!survey_characters(text.first(end))) end = 0;
  return nb::make_tuple(end, count_line_feeds(text.first(end)));
}

}  // namespace

nb::object decode_if_plain(const Decoder& decoder, nb::handle list, bool skip_special) {
  const Scratch scratch;
  Buffer<Id>& ids = scratch.ids;
  Buffer<u8>& bytes = scratch.bytes;
  Decoder::Progress progress;
  if (!read_plain_ids(list, ids) || decoder.feed(ids, skip_special, progress, bytes) < ids.size())
    return {};
  decoder.finish(progress, bytes);
  const auto survey = survey_characters(bytes);
  return survey ? to_str(bytes, *survey) : nb::object();
}

void bind_decoding(nb::module_& module) {
  nb::class_<Decoder::Progress>(module, "Progress")
      .def(nb::init<>())
      .def(nb::init<bool, Id>())
      .def("__reduce__", [](const Decoder::Progress& self) {
        return nb::make_tuple(nb::type<Decoder::Progress>(),
                              nb::make_tuple(self.at_start, self.undecided));
      });
  nb::class_<PyDecoder>(module, "Decoder")
      .def(nb::init<nb::object>())
      .def("decode", decode, kAny, kAny, kAny)
      .def("decode_bytes", decode_bytes, kAny, kAny)
      .def("feed", feed, kAny, kAny, nb::arg(), nb::arg())
      .def("checked_ids", checked_ids, kAny, kAny)
      .def("token_bytes", token_bytes);
  module.def("skim_utf8", skim_utf8);
}

}  // namespace toksmith::python
