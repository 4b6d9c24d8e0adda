#include "python/convert.h"

#include <chrono>
#include <string_view>

#include "python/gil.h"

namespace toksmith::python {
namespace {

nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

std::string type_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

bool is_text(nb::handle object) {
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr());
}

bool is_iterable(nb::handle object) {
  return Py_TYPE(object.ptr())->tp_iter || PySequence_Check(object.ptr());
}

size_t read_threads(nb::handle threads) {
  if (threads.is_none()) return 0;
  if (!PyIndex_Check(threads.ptr())) {
    raise("ArgumentTypeError", "threads must be an int or None, not " + type_of(threads));
  }
  const Py_ssize_t count = PyNumber_AsSsize_t(threads.ptr(), nullptr);
  if (PyErr_Occurred()) throw nb::python_error();
  if (count < 1) raise("ArgumentError", "threads must be at least 1, or None for every processor");
  return static_cast<size_t>(count);
}

// Taking the GIL back can mean a wait, so it is done only ten times a second.
class SignalPoll {
 public:
  void operator()() {
    const auto now = Clock::now();
    if (last_ == Clock::time_point()) last_ = now;
    if (now - last_ < std::chrono::milliseconds(100)) return;
    last_ = now;
    const HoldGil gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_;
};

}  // namespace

void set_error(const char* name, const std::string& message) {
  PyErr_SetString(nb::module_::import_("toksmith.errors").attr(name).ptr(), message.c_str());
}

void raise(const char* name, const std::string& message) {
  set_error(name, message);
  throw nb::python_error();
}

View::View(nb::handle object) {
  if (PyObject_GetBuffer(object.ptr(), &buffer_, PyBUF_SIMPLE) != 0) throw nb::python_error();
}

std::vector<Bytes> read_pieces(const nb::list& pieces) {
  std::vector<Bytes> spans;
  for (const nb::handle piece : pieces)
    spans.push_back(piece.is_none() ? Bytes() : bytes_of(nb::cast<nb::bytes>(piece)));
  return spans;
}

void search_by_regex(Bytes source, Bytes dialect, Bytes text, Buffer<Range>& out) {
  const HoldGil gil;
  const nb::object module =
      checked(or_sleep([] { return PyImport_ImportModule("toksmith._engine.regex_search"); }));
  const nb::object search = module.attr("search");
  const nb::tuple arguments = nb::make_tuple(to_bytes(source), to_bytes(dialect), to_bytes(text));
  const View result(
      checked(or_sleep([&] { return PyObject_CallObject(search.ptr(), arguments.ptr()); })));
  size_t end = 0;
  for (const Range match : result.items<Range>()) {
    if (match.start < end || match.end < match.start || match.end > text.size())
      throw BadTables("a pattern's matches are out of order");
    out.push_back(match);
    end = match.end;
  }
}

Text read_text(nb::handle object) {
  PyObject* const text = object.ptr();
  if (PyBytes_Check(text)) {
    return {PyBytes_AS_STRING(text), static_cast<size_t>(PyBytes_GET_SIZE(text)), Encoding::kUtf8};
  }
  if (!PyUnicode_Check(text)) {
    const bool is_many = PyList_Check(text) || PyTuple_Check(text);
    raise("ArgumentTypeError",
          "a text must be str or bytes, not " + type_of(object) +
              (is_many ? "; for many texts use encode_batch or count_batch" : ""));
  }
#if PY_VERSION_HEX < 0x030C0000
  if (PyUnicode_READY(text) != 0) throw nb::python_error();
#endif
  const Encoding encoding = PyUnicode_IS_ASCII(text)    ? Encoding::kUtf8
                            : PyUnicode_KIND(text) == 1 ? Encoding::kLatin1
                            : PyUnicode_KIND(text) == 2 ? Encoding::kUcs2
                                                        : Encoding::kUcs4;
  return {PyUnicode_DATA(text), static_cast<size_t>(PyUnicode_GET_LENGTH(text)), encoding};
}

Texts::Texts(nb::handle iterable) {
  if (is_text(iterable) || !is_iterable(iterable)) {
    raise("ArgumentTypeError", "texts must be a list of str or bytes, not " + type_of(iterable) +
                                   "; put a single text in a list");
  }
  owner = checked(PySequence_Tuple(iterable.ptr()));
  texts.reserve(nb::len(owner));
  for (const nb::handle item : nb::borrow<nb::tuple>(owner)) {
    if (!is_text(item)) {
      raise("ArgumentTypeError", "texts[" + std::to_string(texts.size()) +
                                     "] must be str or bytes, not " + type_of(item));
    }
    texts.push_back(read_text(item));
  }
}

Request read_request(nb::handle add_special, nb::handle allowed, nb::handle threads) {
  Request request{static_cast<bool>(nb::bool_(add_special)),
                  {allowed.ptr() == Py_True},
                  read_threads(threads),
                  SignalPoll()};
  if (PyBytes_Check(allowed.ptr())) {
    const Bytes ids = bytes_of(nb::borrow<nb::bytes>(allowed));
    request.allowed.ids = {reinterpret_cast<const Id*>(ids.data()), ids.size() / sizeof(Id)};
  }
  return request;
}

Ids::Ids(nb::handle object) : sequence_(nb::borrow(object)) {
  if (!PyList_CheckExact(object.ptr())) {
    if (!is_text(object) && read_array(object)) return;
    if (nb::hasattr(object, "tolist")) sequence_ = object.attr("tolist")();
    if (is_text(sequence_) || !is_iterable(sequence_)) {
      raise("ArgumentTypeError", "ids must be a list or an array of ints, not " + type_of(object) +
                                     "; put a single id in a list");
    }
    sequence_ = checked(PySequence_List(sequence_.ptr()));
  }
  // An item's __index__ could change the list, so its size is read each time.
  PyObject* const list = sequence_.ptr();
  const Py_ssize_t size = PyList_GET_SIZE(list);
  Id* out = values_.room_for(static_cast<size_t>(size));
  for (Py_ssize_t i = 0; i < std::min(size, PyList_GET_SIZE(list)); ++i) {
    *out++ = read_id(PyList_GET_ITEM(list, i), static_cast<size_t>(i));
  }
  values_.end_at(out);
}

// Takes an array of the kind that `encode_array` returns.
bool Ids::read_array(nb::handle object) {
  nb::ndarray<const Id, nb::ndim<1>, nb::c_contig, nb::device::cpu> array;
  if (!PyObject_CheckBuffer(object.ptr()) || !nb::try_cast(object, array, /*convert=*/false))
    return false;
  values_.append({array.data(), array.size()});
  return true;
}

TOKSMITH_INLINE Id Ids::read_id(nb::handle item, size_t position) const {
  if (Id id; PyLong_CheckExact(item.ptr())) [[likely]]
    return nb::try_cast(item, id) ? id : kNoId;
  const nb::object held = nb::borrow(item), index = nb::steal(PyNumber_Index(item.ptr()));
  if (!index.is_valid()) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw nb::python_error();
    PyErr_Clear();
    raise("ArgumentTypeError",
          "ids[" + std::to_string(position) + "] must be an int, not " + type_of(item) +
              (is_iterable(item) && !is_text(item) ? "; for rows of ids use decode_batch" : ""));
  }
  Id id;
  return nb::try_cast(index, id) ? id : kNoId;
}

void Ids::refuse(size_t position, size_t vocabulary_size) const {
  const nb::object item = sequence_[nb::int_(position)];
  const bool in_range = values_[position] < vocabulary_size;
  raise("UnknownIdError",
        "id " + std::string(nb::str(item).c_str()) + " at position " + std::to_string(position) +
            (in_range ? " is a gap in the vocabulary"
                      : " is outside the vocabulary, whose ids are 0 to " +
                            std::to_string(vocabulary_size - 1)) +
            "; decode with the tokenizer that made the ids, and leave out any padding");
}

// Making an int costs more than finding its token, so each id's is made once and then shared.
nb::list to_list(std::span<const Id> ids) {
  static std::vector<PyObject*> ints;
  auto list =
      nb::steal<nb::list>(checked(PyList_New(static_cast<Py_ssize_t>(ids.size()))).release());
  PyObject** out = reinterpret_cast<PyListObject*>(list.ptr())->ob_item;
  for (const Id id : ids) {
    if (id >= ints.size() || !ints[id]) [[unlikely]] {
      if (id >= 1 << 21) raise("ArgumentError", std::to_string(id) + " is too large for an id");
      ints.resize(std::max<size_t>(ints.size(), id + 1));
      ints[id] = checked(PyLong_FromUnsignedLong(id)).release().ptr();
    }
    *out++ = Py_NewRef(ints[id]);
  }
  return list;
}

}  // namespace toksmith::python
