#include "python/lists.h"

namespace toksmith::python {
namespace {

constexpr size_t kMostIds = size_t{1} << 21;

// The int of each id that has been asked for. This table holds a reference to each for as long as
// the process lives, and the GIL guards it.
PyObject* kept_ints[kMostIds];

TOKSMITH_NOINLINE PyObject* make_int(size_t value) {
  nb::object number = checked(PyLong_FromSize_t(value));
  if (value < kMostIds) kept_ints[value] = Py_NewRef(number.ptr());
  return number.release().ptr();
}

// A new reference, as `PyLong_FromSize_t` gives.
TOKSMITH_INLINE PyObject* to_int(size_t value) {
  if (value >= kMostIds || !kept_ints[value]) [[unlikely]]
    return make_int(value);
  return Py_NewRef(kept_ints[value]);
}

// Only the first positions recur often enough to be worth keeping.
PyObject* to_position(size_t value) {
  return value < 1 << 16 ? to_int(value) : checked(PyLong_FromSize_t(value)).release().ptr();
}

}  // namespace

nb::list to_list(std::span<const Id> ids) {
  nb::list list = new_list(ids.size());
  PyObject** out = PySequence_Fast_ITEMS(list.ptr());
  for (const Id id : ids) *out++ = to_int(id);
  return list;
}

// The collector must not see the list while it has holes, and need never see the tuples.
nb::list to_pairs(std::span<const Token> tokens, Range Token::* range) {
  nb::list list = new_list(tokens.size());
  PyObject_GC_UnTrack(list.ptr());
  PyObject** out = PySequence_Fast_ITEMS(list.ptr());
  for (const Token& token : tokens) {
    PyObject* const pair = *out++ = checked(PyTuple_New(2)).release().ptr();
    PyObject_GC_UnTrack(pair);
    PyTuple_SET_ITEM(pair, 0, to_position((token.*range).start));
    PyTuple_SET_ITEM(pair, 1, to_position((token.*range).end));
  }
  PyObject_GC_Track(list.ptr());
  return list;
}

}  // namespace toksmith::python
