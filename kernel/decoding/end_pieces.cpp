#include "decoding/end_pieces.h"

namespace toksmith {

EndPieces::Tables EndPieces::compile(const PieceList& pieces, const PieceList& middle) {
  Tables tables;
  tables.changes.resize(std::min(pieces.size(), middle.size()));
  for (Id id = 0; id < tables.changes.size(); ++id) {
    const std::string_view own = as_chars(pieces[id]), usual = as_chars(middle[id]);
    const bool is_shorter = own.size() + 1 == usual.size();
    if (is_shorter && usual.ends_with(own)) {
      tables.changes[id] = kLosesStart;
    } else if (is_shorter && usual.starts_with(own)) {
      tables.changes[id] = kLosesEnd;
    } else if (own != usual) {
      tables.changes[id] = kOther;
      tables.other_ids.push_back(id);
      tables.others.add_padded(pieces[id]);
    }
  }
  return tables;
}

Bytes EndPieces::of(Id id, Bytes middle) const {
  const u8 change = id < changes_.size() ? changes_[id] : u8{kNone};
  if (change == kOther)
    return others_[static_cast<Id>(std::ranges::lower_bound(other_ids_, id) - other_ids_.begin())];
  return middle.subspan(change == kLosesStart, middle.size() - (change != kNone));
}

}  // namespace toksmith
