#pragma once

#include "base/bits.h"

namespace toksmith {

// A bit for each id, as `image.id_set` writes them.
class IdSet {
 public:
  explicit IdSet(Bytes bits) : bits_(bits) {}

  bool empty() const { return bits_.empty(); }
  bool contains(Id id) const { return id / 8 < bits_.size() && bits_[id / 8] >> id % 8 & 1; }

 private:
  Bytes bits_;
};

}  // namespace toksmith
