// NumPy arrays that take over a buffer's memory. nanobind's own abort when memory runs out.
#pragma once

#include "python/convert.h"

namespace toksmith::python {

nb::object to_array(Buffer<Id>&& buffer);
nb::object to_array(Buffer<std::int64_t>&& buffer);

}  // namespace toksmith::python
