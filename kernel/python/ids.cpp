#include "python/ids.h"

namespace toksmith::python {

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

}  // namespace toksmith::python
