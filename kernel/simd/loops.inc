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
#include "simd/batches.inc"
// clang-format on

constexpr Backend backend_called(const char* name) {
  return {name,         find_at_least, find_opening, scan,
          cut_at_seams, read_kinds,    list_marked,  find_flagged,
          translate,    replace_byte,  transcode,    find_at_home,
          find_slots,   make_offers,   merge_once,   read_json_string};
}
