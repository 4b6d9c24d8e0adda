#pragma once

#include "python/convert.h"

namespace toksmith::python {

// Appends a list's items, and says whether all are plain ints that could be ids.
bool read_plain_ids(nb::handle list, Buffer<Id>& out);

// The ids to decode. One that is negative, or far too large, reads as kNoId.
class Ids {
 public:
  explicit Ids(nb::handle object);

  std::span<const Id> values() const { return values_; }
  [[noreturn]] void refuse(size_t position, size_t vocabulary_size) const;

 private:
  bool read_array(nb::handle object);
  void read_list(PyObject* list);
  Id read_index(nb::handle item, size_t position) const;

  nb::object sequence_;
  Buffer<Id> values_;
};

}  // namespace toksmith::python
