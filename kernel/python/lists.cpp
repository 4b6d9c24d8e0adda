#include "python/lists.h"

#include <bitset>

namespace toksmith::python {
namespace {

constexpr size_t kMostIds = size_t{1} << 21;

// An int for each id, side by side, so that finding one takes no load from memory. They are copies
// of real ints that count as never to be freed, so a list can hold one without counting it.
static_assert(kMostIds <= size_t{1} << PyLong_SHIFT, "each has one digit");
PyLongObject* lasting_ints;
std::bitset<kMostIds> is_made;

TOKSMITH_NOINLINE void make_lasting(size_t value) {
  if (value >= kMostIds) raise("ArgumentError", std::to_string(value) + " is too large for an id");
  if (!lasting_ints) {
    const auto* const memory = new Memory(Memory::zeroed(kMostIds * sizeof(PyLongObject)));
    lasting_ints = static_cast<PyLongObject*>(memory->data());
  }
  PyLongObject* const number = &lasting_ints[value];
  std::memcpy(number, checked(PyLong_FromSize_t(value)).ptr(),
              PyLong_Type.tp_basicsize + sizeof(digit));
#if PY_VERSION_HEX >= 0x030C0000
  // Immortal, as in PEP 683. From 3.14 on that takes a flag in the header as well as the count.
  std::memcpy(number, checked(PyLong_FromLong(0)).ptr(), sizeof(PyObject));
#else
  Py_SET_REFCNT(number, PY_SSIZE_T_MAX / 2);
#endif
  is_made[value] = true;
}

PyObject* lasting_int(size_t value) {
  if (value >= kMostIds || !is_made[value]) [[unlikely]]
    make_lasting(value);
  return reinterpret_cast<PyObject*>(lasting_ints + value);
}

PyObject* to_position(size_t value) {
  return value < 1 << 16 ? lasting_int(value) : checked(PyLong_FromSize_t(value)).release().ptr();
}

PyObject** items_of(const nb::list& list) {
  return reinterpret_cast<PyListObject*>(list.ptr())->ob_item;
}

}  // namespace

nb::list to_list(std::span<const Id> ids) {
  nb::list list = new_list(ids.size());
  PyObject** out = items_of(list);
  for (const Id id : ids)
    prefetch(*out++ = lasting_int(id));  // for whoever reads or frees the list
  return list;
}

// The collector must not see the list while it has holes, and need never see the tuples.
nb::list to_pairs(std::span<const Token> tokens, Range Token::* range) {
  nb::list list = new_list(tokens.size());
  PyObject_GC_UnTrack(list.ptr());
  PyObject** out = items_of(list);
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
