// A string of bytes for each id.
#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/image.h"
#include "base/short_bytes.h"

namespace toksmith {

class PieceList;

class PieceTable {
 public:
  // Fills a slot for each piece, and returns the table of long pieces.
  static std::vector<u8> compile(const PieceList& pieces, void* slots);

  explicit PieceTable(const Image& image)
      : slots_(image.table<ShortBytes>("slots")), long_pieces_(image.table<u8>("long_pieces")) {}

  size_t size() const { return slots_.size(); }
  bool contains(Id id) const { return id < slots_.size() && slots_[id].size() > 0; }
  void prefetch(Id id) const { toksmith::prefetch(slots_.data() + id); }

  Bytes operator[](Id id) const {
    const ShortBytes& slot = slots_[id];
    if (slot.size() <= ShortBytes::kMaxSize)
      return {reinterpret_cast<const u8*>(&slot), slot.size()};
    return long_pieces_.subspan(slot.low, static_cast<u32>(slot.high));
  }

  // Appends the pieces of the ids, up to the first that is unused. Returns how many it took.
  size_t join(std::span<const Id> ids, Buffer<u8>& out) const;

  // The spare room that `join` keeps in its output.
  static constexpr size_t kJoinRoom = 128 * sizeof(ShortBytes);

 private:
  // The slot of a long or an empty piece holds its offset in `long_pieces_` and its size.
  std::span<const ShortBytes> slots_;
  Bytes long_pieces_;
};

}  // namespace toksmith
