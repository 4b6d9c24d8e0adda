// The loops of a `Backend`, over the including file's `Block`, `write_positions` and
// `write_spelled`.

// clang-format off
#include "simd/look_up.inc"
#include "simd/search.inc"
#include "simd/seams.inc"
#include "simd/scanner.inc"
#include "simd/characters.inc"
#include "simd/rewrite.inc"
#include "simd/transcode.inc"
#include "simd/json_string.inc"
// clang-format on

// Compilers vectorize this as it stands.
template <size_t kWidth>
void least_of_rows(const u32* matrix, std::span<const u32> rows, u32* out) {
  for (const u32 row : rows) {
    u32 least = ~u32{0};
#pragma GCC unroll 1
    for (size_t i = 0; i < kWidth; ++i) least = std::min(least, matrix[row * kWidth + i]);
    *out++ = least;
  }
}

void least_of_rows(const u32* matrix, size_t width, std::span<const u32> rows, u32* out) {
  width == 16 ? least_of_rows<16>(matrix, rows, out) : least_of_rows<64>(matrix, rows, out);
}

constexpr Backend backend_called(const char* name) {
  return {name,       find_at_least, find_opening,    scan,      cut_at_seams,
          read_kinds, list_marked,   find_flagged,    translate, replace_byte,
          transcode,  least_of_rows, read_json_string};
}
