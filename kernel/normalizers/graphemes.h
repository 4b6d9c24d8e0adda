// Extended grapheme clusters (UAX #29), less the pairing of regional indicators.
#pragma once

#include "text/code_table.h"

namespace toksmith {

class Graphemes {
 public:
  explicit Graphemes(const Image& image) : kinds_(image, "graphemes") {}

  // The end of the cluster that starts at `at`.
  size_t end(Bytes text, size_t at) const;

  // Whether the two characters beside a position are in different clusters in any text.
  bool always_part(Bytes text, size_t at) const;

 private:
  CodeTable kinds_;
};

}  // namespace toksmith
