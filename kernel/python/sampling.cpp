#include "python/module.h"

namespace toksmith::python {

void bind_sampling(nb::module_&) {}

}  // namespace toksmith::python
