#include "base/piece_list.h"

#include "base/errors.h"
#include "text/utf8.h"

namespace toksmith {

PieceList::PieceList(std::span<const Bytes> spans) : PieceList() {
  reserve(spans.size(), 8 * spans.size());
  for (const Bytes piece : spans) piece.data() ? add(piece) : add_gap();
}

std::vector<Bytes> PieceList::spans() const {
  std::vector<Bytes> all(size());
  for (size_t id = 0; id < size(); ++id) all[id] = (*this)[id];
  return all;
}

void PieceList::add_range(const PieceList& other, size_t first, size_t last) {
  const Bytes joined = other.between(first, last);
  const u64 shift = bytes_.size() - other.start(first);
  bytes_.end_at(std::copy(joined.begin(), joined.end(), room_for(joined.size())));
  u64* end = ends_.room_for(last - first);
  for (size_t id = first; id < last; ++id) *end++ = other.ends_[id + 1] + shift;
  ends_.end_at(end);
}

void PieceList::search(Bytes part, auto found) const {
  const std::string_view all = as_chars(joined());
  size_t id = 0;
  for (size_t at = 0; (at = all.find(as_chars(part), at)) < all.size();) {
    while (start(id + 1) <= at) ++id;
    const bool is_inside = at + part.size() <= start(id + 1);
    if (is_inside) found(id, at);
    at = is_inside ? at + part.size() : start(id + 1);
  }
}

std::vector<Id> PieceList::containing(Bytes part) const {
  std::vector<Id> ids;
  search(part, [&](size_t id, size_t) {
    if (ids.empty() || ids.back() != id) ids.push_back(static_cast<Id>(id));
  });
  return ids;
}

PieceList PieceList::replaced(Bytes from, Bytes to) const {
  PieceList result;
  result.reserve(size(), bytes_.size());
  size_t copied = 0;
  const auto copy_up_to = [&](size_t id, size_t at) {
    const u64 shift = result.bytes_.size() - copied;
    while (result.size() < id) result.ends_.push_back(ends_[result.size() + 1] + shift);
    result.bytes_.append({bytes_.data() + copied, at - copied});
  };
  search(from, [&](size_t id, size_t at) {
    copy_up_to(id, at);
    result.bytes_.append(to);
    copied = at + from.size();
  });
  copy_up_to(size(), bytes_.size());
  result.room_for(0);
  return result;
}

PieceList PieceList::without_prefix(Bytes prefix, std::optional<Bytes> otherwise) const {
  PieceList result;
  result.reserve(size(), bytes_.size());
  for (size_t id = 0; id < size(); ++id) {
    const Bytes piece = (*this)[id];
    if (has(id) && as_chars(piece).starts_with(as_chars(prefix))) {
      result.add_padded(piece.subspan(prefix.size()));
    } else if (has(id) && otherwise) {
      result.bytes_.append(*otherwise);
      result.add_padded(piece);
    } else {
      result.add_gap();
    }
  }
  return result;
}

PieceList PieceList::spelled(Bytes alphabet) const {
  std::array<u32, 256> letters{}, sizes{};
  for (size_t at = 0, byte = 0; at < alphabet.size() && byte < 256; at += sizes[byte++]) {
    sizes[byte] = character_at(alphabet, at).size;
    std::memcpy(&letters[byte], &alphabet[at], sizes[byte]);
  }
  PieceList result;
  result.reserve(size(), 2 * bytes_.size());
  for (size_t id = 0; id < size(); ++id) {
    u8* out = result.room_for(4 * (*this)[id].size());
    for (const u8 byte : (*this)[id]) {
      store(out, letters[byte]);
      out += sizes[byte];
    }
    has(id) ? result.end_piece(out) : result.add_gap();
  }
  return result;
}

PieceList PieceList::unspelled(Bytes alphabet, bool keeps_others) const {
  std::vector<int> byte_of;  // by code point
  for (size_t at = 0, byte = 0; at < alphabet.size(); ++byte) {
    const Character character = character_at(alphabet, at);
    byte_of.resize(std::max<size_t>(byte_of.size(), character.code + 1), -1);
    byte_of[character.code] = static_cast<int>(byte);
    at += character.size;
  }
  PieceList result;
  result.reserve(size(), bytes_.size());
  for (size_t id = 0; id < size(); ++id) {
    const Bytes piece = (*this)[id];
    u8* out = result.room_for(piece.size());
    size_t at = 0;
    while (at < piece.size()) {
      const Character character = decode_utf8(load<u32>(piece.data() + at));
      if (character.code >= byte_of.size() || byte_of[character.code] < 0) break;
      *out++ = static_cast<u8>(byte_of[character.code]);
      at += character.size;
    }
    if (has(id) && at == piece.size()) {
      result.end_piece(out);
    } else {
      has(id) && keeps_others ? result.add_padded(piece) : result.add_gap();
    }
  }
  return result;
}

PieceIndex::PieceIndex(const PieceList& pieces) : pieces_(pieces) {
  if (pieces.size() >= kIdBits) throw BadTables("the vocabulary's ids are out of range");
  // A few pieces are sought among many, and nearly every miss should end at its first row.
  rows_.resize(std::bit_ceil(std::max<size_t>(2 * pieces.size(), 1 << 13)));
  std::array<u64, 64> hashes;
  for (Id first = 0; first < pieces.size(); first += 64) {
    const size_t last = std::min<size_t>(first + 64, pieces.size());
    for (Id id = first; id < last; ++id) {
      if (pieces.has(id)) prefetch(home(hashes[id - first] = hash_of(pieces[id])));
    }
    for (Id id = first; id < last; ++id) {
      if (!pieces.has(id)) continue;
      const auto [at, tag] = place(pieces[id], hashes[id - first]);
      if (rows_[at]) repeats_.push_back((rows_[at] & kIdBits) - 1);
      rows_[at] = tag | (id + 1);
    }
  }
}

void PieceIndex::find_each(const PieceList& texts, Buffer<Id>& out) const {
  std::vector<u64> hashes(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) prefetch(home(hashes[i] = hash_of(texts[i])));
  // Most texts are the piece in their first row.
  const std::span<Id> ids(out.room_for(texts.size()), texts.size());
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = std::max(*home(hashes[i]) & kIdBits, 1u) - 1;
  for (size_t i = 0; i < ids.size(); ++i) {
    pieces_.expect(ids, i);
    ids[i] = find(texts[i], hashes[i]);
  }
  out.end_at(ids.data() + ids.size());
}

Buffer<Id> PieceIndex::find_joined(std::span<const Id> pairs, size_t prefix_size) const {
  Buffer<Id> made;
  made.room_for(pairs.size() / 2);
  PieceList texts;
  for (size_t at = 0; at + 1 < pairs.size(); texts.clear()) {
    for (; at + 1 < pairs.size() && texts.size() < 512; at += 2) {
      pieces_.expect(pairs, at);
      pieces_.expect(pairs, at + 1);
      const Bytes right = pieces_[pairs[at + 1]];
      texts.add_padded(pieces_[pairs[at]]);
      texts.extend(right.subspan(std::min(prefix_size, right.size())));
    }
    find_each(texts, made);
  }
  return made;
}

}  // namespace toksmith
