#include "base/piece_table.h"

namespace toksmith {

PieceTable::Tables PieceTable::compile(std::span<const Bytes> pieces) {
  Tables tables;
  for (const Bytes piece : pieces) {
    ShortBytes slot = ShortBytes::of(piece);
    if (piece.size() > ShortBytes::kMaxSize || (piece.empty() && piece.data())) {
      slot = {tables.long_pieces.size(), kShortBytesMasks[16].size | piece.size()};
      tables.long_pieces.insert(tables.long_pieces.end(), piece.begin(), piece.end());
    }
    tables.slots.push_back(slot);
  }
  return tables;
}

// A short piece costs one store of its whole slot, most of which the next piece overwrites.
size_t PieceTable::join(std::span<const Id> ids, Buffer<u8>& out) const {
  constexpr size_t kRun = 1024, kRoom = kRun * sizeof(ShortBytes);
  const std::span<const ShortBytes> slots = slots_;
  for (size_t i = 0; i < ids.size();) {
    u8* end = out.room_for(kRoom);
    for (const size_t last = std::min(i + kRun, ids.size()); i < last; ++i) {
      const Id id = ids[i];
      if (id >= slots.size() || slots[id].size() == 0) [[unlikely]]
        return i;
      const ShortBytes slot = slots[id];
      if (slot.size() <= ShortBytes::kMaxSize) [[likely]] {
        store(end, slot);
        end += slot.size();
      } else {
        out.end_at(end);
        out.append((*this)[id]);
        end = out.room_for(kRoom);
      }
    }
    out.end_at(end);
  }
  return ids.size();
}

}  // namespace toksmith
