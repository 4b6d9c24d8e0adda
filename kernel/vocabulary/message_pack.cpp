#include "vocabulary/message_pack.h"

namespace toksmith {
namespace {

constexpr u8 kShortArray = 0x90, kShortString = 0xA0, kNil = 0xC0, kDouble = 0xCB;
constexpr u8 kString8 = 0xD9, kString16 = 0xDA, kString32 = 0xDB, kArray16 = 0xDC, kArray32 = 0xDD;

// A type's byte, and then a number with its highest byte first.
template <size_t kSize>
void add_number(u8 type, u64 number, Buffer<u8>& out) {
  u8* at = out.room_for(1 + kSize);
  *at++ = type;
  for (size_t i = kSize; i-- > 0;) *at++ = static_cast<u8>(number >> 8 * i);
  out.end_at(at);
}

Buffer<u8> start_array(size_t count, size_t expected_size) {
  Buffer<u8> out;
  out.room_for(expected_size + PieceList::kPadding);
  if (count < 16) {
    out.push_back(static_cast<u8>(kShortArray | count));
  } else {
    count >> 16 ? add_number<4>(kArray32, count, out) : add_number<2>(kArray16, count, out);
  }
  return out;
}

TOKSMITH_INLINE void add_string(Bytes text, Buffer<u8>& out) {
  const size_t size = text.size();
  if (size < 32) [[likely]] {
    u8* const at = out.room_for(1 + 32);
    *at = static_cast<u8>(kShortString | size);
    std::memcpy(at + 1, text.data(), 32);
    return out.end_at(at + 1 + size);
  }
  if (size < 256) {
    add_number<1>(kString8, size, out);
  } else {
    size >> 16 ? add_number<4>(kString32, size, out) : add_number<2>(kString16, size, out);
  }
  out.append(text);
}

}  // namespace

Buffer<u8> pack_pieces(const PieceList& pieces) {
  Buffer<u8> out = start_array(pieces.size(), pieces.joined().size() + 2 * pieces.size());
  for (size_t id = 0; id < pieces.size(); ++id)
    pieces.has(id) ? add_string(pieces[id], out) : out.push_back(kNil);
  return out;
}

Buffer<u8> pack_merges(const PieceList& pieces, std::span<const Id> ids) {
  Buffer<u8> out = start_array(ids.size() / 2, 12 * ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    pieces.expect(ids, i);
    if (i % 2 == 0) out.push_back(kShortArray | 2);
    add_string(pieces[ids[i]], out);
  }
  return out;
}

Buffer<u8> pack_scores(std::span<const double> scores) {
  Buffer<u8> out = start_array(scores.size(), 9 * scores.size());
  for (const double score : scores) add_number<8>(kDouble, std::bit_cast<u64>(score), out);
  return out;
}

}  // namespace toksmith
