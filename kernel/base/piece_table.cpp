#include "base/piece_table.h"

#include "base/piece_list.h"

namespace toksmith {

std::vector<u8> PieceTable::compile(const PieceList& pieces, void* slots) {
  std::vector<u8> long_pieces;
  for (size_t id = 0; id < pieces.size(); ++id) {
    const Bytes piece = pieces[id];
    ShortBytes slot = pieces.has(id) ? ShortBytes::read(piece.data(), piece.size()) : ShortBytes();
    if (pieces.has(id) && piece.size() - 1 >= ShortBytes::kMaxSize) {
      slot = {long_pieces.size(), kShortBytesMasks[16].size | piece.size()};
      long_pieces.insert(long_pieces.end(), piece.begin(), piece.end());
    }
    store(static_cast<ShortBytes*>(slots) + id, slot);
  }
  return long_pieces;
}

// A short piece costs one store of its whole slot, most of which the next piece overwrites.
size_t PieceTable::join(std::span<const Id> ids, Buffer<u8>& out) const {
  constexpr size_t kAhead = 48;
  const std::span<const ShortBytes> slots = slots_;
  for (size_t i = 0; i < ids.size();) {
    u8* end = out.room_for(kJoinRoom);
    const size_t last = std::min(i + kJoinRoom / sizeof(ShortBytes), ids.size());
    for (; i < last && ids[i] < slots.size(); ++i) {
      if (i + kAhead < ids.size()) toksmith::prefetch(slots.data() + ids[i + kAhead]);
      const ShortBytes& slot = slots[ids[i]];
      const size_t size = slot.size();
      if (size - 1 >= ShortBytes::kMaxSize) [[unlikely]]
        break;
      store(end, slot);
      end += size;
    }
    out.end_at(end);
    if (i == last) continue;
    if (!contains(ids[i])) return i;
    out.append((*this)[ids[i++]]);
  }
  return ids.size();
}

}  // namespace toksmith
