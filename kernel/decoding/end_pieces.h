// What each id adds as the first token of a text, or as the last.
//
// That is mostly what it adds in the middle, less a space at one end. So this keeps a byte for each
// id that says which, and the whole text only of the others.
#pragma once

#include "base/piece_list.h"
#include "base/piece_table.h"

namespace toksmith {

class EndPieces {
 public:
  struct Tables {
    std::vector<u8> changes;
    std::vector<Id> other_ids;
    PieceList others;
  };
  static Tables compile(const PieceList& pieces, const PieceList& middle);

  explicit EndPieces(const Image& image)
      : changes_(image.table<u8>("changes")),
        other_ids_(image.table<Id>("other_ids")),
        others_(image) {}

  // `middle` is what the id adds in the middle.
  Bytes of(Id id, Bytes middle) const;

 private:
  enum Change : u8 { kNone, kLosesStart, kLosesEnd, kOther };

  Bytes changes_;  // empty if there are none
  std::span<const Id> other_ids_;
  PieceTable others_;
};

}  // namespace toksmith
