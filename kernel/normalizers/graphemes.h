// Extended grapheme clusters (UAX #29).
#pragma once

#include "text/code_table.h"

namespace toksmith {

class Graphemes {
 public:
  // All that the rules need to know of a cluster so far.
  struct Cluster {
    u8 last_kind, chain;
  };

  explicit Graphemes(const Image& image) : kinds_(image, "graphemes") {}

  Cluster start(char32_t code) const;

  // Adds the next character, if it belongs to the cluster.
  bool extend(Cluster& cluster, char32_t code) const;

  // Whether two neighbours are in different clusters in any text.
  bool always_part(char32_t left, char32_t right) const;

  // The same for the two characters beside a position.
  bool always_part(Bytes text, size_t at) const;

  // The end of the cluster that starts at `at`.
  size_t end(Bytes text, size_t at) const;

 private:
  CodeTable kinds_;
};

}  // namespace toksmith
