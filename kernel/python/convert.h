// Python's objects to the kernel's and back. Texts and lists are read and written in place, since
// the usual conversions would cost more than the tokenizing.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>

#include "engine/pipeline.h"
#include "python/gil.h"
#include "text/text.h"

namespace toksmith::python {

namespace nb = nanobind;

// Sets the error of that name from `toksmith.errors`; `raise` also throws it.
void set_error(const char* name, const std::string& message);
[[noreturn]] void raise(const char* name, const std::string& message);

inline nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

// For a function of Python's C interface that can run Python code, and so end a daemon thread.
nb::object run_python(auto function, auto... arguments) {
  return checked(or_sleep([&] { return function(arguments...); }));
}

// nanobind's constructors don't check that they got their memory.
inline nb::list new_list(size_t size = 0) {
  return nb::steal<nb::list>(checked(PyList_New(static_cast<Py_ssize_t>(size))).release());
}
inline nb::dict new_dict() { return nb::steal<nb::dict>(checked(PyDict_New()).release()); }

inline bool is_true(nb::handle object) {
  const int truth = or_sleep([&] { return PyObject_IsTrue(object.ptr()); });
  if (truth < 0) throw nb::python_error();
  return truth;
}

inline std::string type_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

inline bool is_text(nb::handle object) {
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr());
}

inline bool is_iterable(nb::handle object) {
  return Py_TYPE(object.ptr())->tp_iter || PySequence_Check(object.ptr());
}

// Holds the memory of anything with the buffer protocol.
class View {
 public:
  explicit View(nb::handle object);
  View(const View&) = delete;
  ~View() { PyBuffer_Release(&buffer_); }

  template <class T = u8>
  std::span<const T> items() const {
    return {static_cast<const T*>(buffer_.buf), static_cast<size_t>(buffer_.len) / sizeof(T)};
  }

 private:
  Py_buffer buffer_;
};

inline Bytes bytes_of(const nb::bytes& bytes) {
  return {static_cast<const u8*>(bytes.data()), bytes.size()};
}

template <class Items>
nb::bytes to_bytes(const Items& items) {
  return nb::bytes(items.data(), items.size() * sizeof *items.data());
}

// A list of bytes, in which None reads as a null span.
std::vector<Bytes> read_pieces(const nb::list& pieces);

// A part of a text between safe cuts.
struct TextPart {
  nb::object text;
  std::shared_ptr<const Sum> before;  // null for a text's first part
  std::shared_ptr<Sum> after = std::make_shared<Sum>();
};

// Takes a str, bytes or a TextPart. The result points into the object.
Text read_text(nb::handle object, bool resumes = false);

// Texts in UTF-8 that lie end to end in buffers, as Arrow has them. It only ever grows.
struct Column {
  void add(nb::handle data, nb::handle bounds);

  std::vector<std::shared_ptr<const View>> buffers;
  std::vector<Bytes> texts;
};

// `owner` keeps the texts alive, whatever becomes of the caller's list.
struct Texts {
  explicit Texts(nb::handle iterable);

  nb::object owner;
  std::vector<Text> texts;
};

// `allowed` is a bool, or bytes that hold sorted ids. The request's poll runs signal handlers.
Request read_request(nb::handle add_special, nb::handle allowed, nb::handle threads);

}  // namespace toksmith::python
