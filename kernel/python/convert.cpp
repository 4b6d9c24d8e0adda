#include "python/convert.h"

#include <chrono>

namespace toksmith::python {
namespace {

size_t read_threads(nb::handle threads) {
  if (threads.is_none()) return 0;
  if (!PyIndex_Check(threads.ptr())) {
    raise("ArgumentTypeError", "threads must be an int or None, not " + type_of(threads));
  }
  const Py_ssize_t count = or_sleep([&] { return PyNumber_AsSsize_t(threads.ptr(), nullptr); });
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

Text read_text(nb::handle object, bool resumes) {
  PyObject* const text = object.ptr();
  if (PyBytes_Check(text)) {
    return {PyBytes_AS_STRING(text), static_cast<size_t>(PyBytes_GET_SIZE(text)), Encoding::kUtf8,
            resumes};
  }
  if (!PyUnicode_Check(text)) {
    if (nb::isinstance<TextPart>(object)) {
      const TextPart& part = nb::cast<TextPart&>(object);
      Text inner = read_text(part.text, part.before != nullptr);
      inner.carry = {part.before.get(), part.after.get()};
      return inner;
    }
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
  return {PyUnicode_DATA(text), static_cast<size_t>(PyUnicode_GET_LENGTH(text)), encoding, resumes};
}

void Column::add(nb::handle data, nb::handle bounds) {
  const Bytes bytes = buffers.emplace_back(std::make_shared<View>(data))->items();
  const View view(bounds);
  const auto ends = view.items<u64>();
  for (size_t i = 1; i < ends.size(); ++i) {
    const Range text{ends[i - 1], ends[i]};  // read once, as another thread may write to them
    if (text.start > text.end || text.end > bytes.size())
      throw BadArgument("the offsets of the texts don't fit their bytes");
    texts.push_back(slice(bytes, text));
  }
}

Texts::Texts(nb::handle iterable) {
  if (nb::isinstance<Column>(iterable)) {
    owner = nb::borrow(iterable);
    for (const Bytes text : nb::cast<const Column&>(iterable).texts)
      texts.emplace_back(text.data(), text.size(), Encoding::kUtf8);
    return;
  }
  if (is_text(iterable) || !is_iterable(iterable)) {
    raise("ArgumentTypeError", "texts must be a list of str or bytes, not " + type_of(iterable) +
                                   "; put a single text in a list");
  }
  owner = run_python(PySequence_Tuple, iterable.ptr());
  texts.reserve(nb::len(owner));
  for (const nb::handle item : nb::borrow<nb::tuple>(owner)) {
    if (!is_text(item) && !nb::isinstance<TextPart>(item)) {
      raise("ArgumentTypeError", "texts[" + std::to_string(texts.size()) +
                                     "] must be str or bytes, not " + type_of(item));
    }
    texts.push_back(read_text(item));
  }
}

Request read_request(nb::handle add_special, nb::handle allowed, nb::handle threads) {
  Request request{
      is_true(add_special), {allowed.ptr() == Py_True}, read_threads(threads), SignalPoll()};
  if (PyBytes_Check(allowed.ptr())) {
    const Bytes ids = bytes_of(nb::borrow<nb::bytes>(allowed));
    request.allowed.ids = {reinterpret_cast<const Id*>(ids.data()), ids.size() / sizeof(Id)};
  }
  return request;
}

}  // namespace toksmith::python
