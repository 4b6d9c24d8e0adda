// Writes a padded matrix whose every row is made of the same slots, side by side.
#pragma once

#include "base/buffer.h"
#include "base/errors.h"

namespace toksmith {

using Cell = std::int64_t;

// Row `i` takes `lengths[i]` values from `starts[i]` on; with no starts, the first value each time.
struct MatrixSlot {
  std::span<const Cell> values;
  std::span<const u64> starts, lengths;
};

struct MatrixShape {
  size_t rows, width;
  Cell pad;
  bool pads_left;
};

Buffer<Cell> write_matrix(std::span<const MatrixSlot> slots, const MatrixShape& shape);

}  // namespace toksmith
