// Turns ids back into bytes, by the tables that `decoding/folding.py` folds the decoders into.
#pragma once

#include "base/id_set.h"
#include "decoding/end_pieces.h"

namespace toksmith {

class Decoder {
 public:
  // All that the ids so far mean for those to come.
  struct Progress {
    bool at_start = true;
    // The latest id, if it would read differently as the last. What both readings start with has
    // been written.
    Id undecided = kNoId;
  };

  explicit Decoder(const Image& image);

  // What each id adds in the middle of a text.
  const PieceTable& tokens() const { return middle_; }
  bool is_special(Id id) const { return special_.contains(id); }

  // Appends the bytes of the ids, up to the first that is unknown. Returns how many it took.
  size_t feed(std::span<const Id> ids, bool skip_special, Progress& progress,
              Buffer<u8>& out) const;

  // Appends what was left undecided, now that no id follows.
  void finish(Progress& progress, Buffer<u8>& out) const { decide(true, progress, out); }

 private:
  size_t join(std::span<const Id> ids, bool skip_special, Buffer<u8>& out) const;
  void decide(bool is_last, Progress& progress, Buffer<u8>& out) const;
  size_t shared_size(Id id) const;

  // At most one of `first_` and `last_` differs from `middle_`.
  EndPieces first_;
  PieceTable middle_;
  EndPieces last_;
  bool last_differs_;
  IdSet keeps_start_;  // the next id is read as the first too
  IdSet special_;
};

}  // namespace toksmith
