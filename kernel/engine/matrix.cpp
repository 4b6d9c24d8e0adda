#include "engine/matrix.h"

#include <new>

namespace toksmith {
namespace {

bool has_row(const MatrixSlot& slot, size_t row) {
  if (row >= slot.lengths.size()) return false;
  if (slot.starts.empty()) return !slot.values.empty();
  return row < slot.starts.size() && slot.starts[row] <= slot.values.size() &&
         slot.lengths[row] <= slot.values.size() - slot.starts[row];
}

}  // namespace

Buffer<Cell> write_matrix(std::span<const MatrixSlot> slots, const MatrixShape& shape) {
  if (shape.width > (size_t{1} << 56) / (shape.rows + 1)) throw std::bad_alloc();
  Buffer<Cell> matrix;
  Cell* out = matrix.room_for(shape.rows * shape.width + 1);
  for (size_t row = 0; row < shape.rows; ++row) {
    size_t padding = shape.width;
    for (const MatrixSlot& slot : slots) {
      if (!has_row(slot, row) || slot.lengths[row] > padding)
        throw BadArgument("a row doesn't fit its matrix");
      padding -= slot.lengths[row];
    }
    if (shape.pads_left) out = std::fill_n(out, padding, shape.pad);
    for (const auto& [values, starts, lengths] : slots) {
      out = starts.empty() ? std::fill_n(out, lengths[row], values[0])
                           : std::copy_n(values.data() + starts[row], lengths[row], out);
    }
    if (!shape.pads_left) out = std::fill_n(out, padding, shape.pad);
  }
  matrix.end_at(out);
  return matrix;
}

}  // namespace toksmith
