#include <deque>

#include "engine/matrix.h"
#include "python/arrays.h"
#include "python/module.h"

namespace toksmith::python {
namespace {

nb::object matrix(const nb::list& arrays, size_t rows, size_t width, Cell pad, bool pads_left) {
  std::deque<View> views;
  std::vector<MatrixSlot> slots;
  for (const nb::handle slot : arrays) {
    const auto view = [&](int i) -> View& { return views.emplace_back(nb::object(slot[i])); };
    slots.push_back({view(0).items<Cell>(), view(1).items<u64>(), view(2).items<u64>()});
  }
  return to_array(write_matrix(slots, {rows, width, pad, pads_left}));
}

}  // namespace

void bind_matrices(nb::module_& module) { module.def("matrix", matrix); }

}  // namespace toksmith::python
