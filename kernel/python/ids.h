#pragma once

#include <optional>

#include "python/convert.h"

namespace toksmith::python {

// Copies a list's ids to `room`, if they fit, and all are plain ints that could be ids.
std::optional<std::span<const Id>> read_plain_ids(nb::handle list, std::span<Id> room);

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
