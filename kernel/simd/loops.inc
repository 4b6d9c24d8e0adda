// The loops of a `Backend`, over the including file's `Block` and `write_positions`.

#include "simd/scanner.inc"
#include "simd/search.inc"
