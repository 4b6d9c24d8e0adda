// A vocabulary while it is read and compiled: a string of bytes for each id, end to end.
#pragma once

#include <optional>
#include <vector>

#include "base/buffer.h"
#include "base/short_bytes.h"

namespace toksmith {

class PieceList {
 public:
  // The room that is kept after every piece, so that it can be read or written a block at a time.
  static constexpr size_t kPadding = 64;

  PieceList() { ends_.push_back(0); }
  explicit PieceList(std::span<const Bytes> spans);

  size_t size() const { return ends_.size() - 1; }
  bool has(size_t id) const { return !(ends_[id + 1] & kGap); }

  // A null span where the id has no piece.
  Bytes operator[](size_t id) const { return has(id) ? between(id, id + 1) : Bytes(); }
  std::vector<Bytes> spans() const;

  // The pieces from `first` up to `last`, joined.
  Bytes between(size_t first, size_t last) const {
    return {bytes_.data() + start(first), start(last) - start(first)};
  }

  Bytes joined() const { return between(0, size()); }

  // For a loop over `ids` that is at `at`: starts to fetch the pieces that it will soon read.
  TOKSMITH_INLINE void expect(std::span<const Id> ids, size_t at) const {
    if (at + 32 >= ids.size()) return;
    prefetch(ends_.data() + ids[at + 32]);
    prefetch(bytes_.data() + start(ids[at + 16]));
  }

  void clear() {
    bytes_.clear();
    ends_.truncate(1);
  }
  void reserve(size_t pieces, size_t bytes) {
    ends_.room_for(pieces);
    room_for(bytes);
  }

  // A piece is added by writing it at `room_for`, and saying where it ends.
  u8* room_for(size_t size) { return bytes_.room_for(size + kPadding); }
  void end_piece(const u8* end) {
    bytes_.end_at(end);
    ends_.push_back(bytes_.size());
  }
  void add(Bytes piece) {
    end_piece(std::copy(piece.begin(), piece.end(), room_for(piece.size())));
  }
  // The same, for bytes that have padding after them already.
  void add_padded(Bytes piece) {
    u8* const out = room_for(piece.size());
    for (size_t at = 0; at < piece.size(); at += 32) std::memcpy(out + at, piece.data() + at, 32);
    end_piece(out + piece.size());
  }
  // The same, onto the end of the last piece.
  void extend(Bytes more) {
    ends_.truncate(size());
    add_padded(more);
  }
  void add_gap() { ends_.push_back(bytes_.size() | kGap); }

  // Adds another list's pieces and gaps, from `first` up to `last`.
  void add_range(const PieceList& other, size_t first, size_t last);

  // The ids of the pieces that hold `part`, which is not empty.
  std::vector<Id> containing(Bytes part) const;

  // Each piece with `to` in the place of each `from`, which is not empty.
  PieceList replaced(Bytes from, Bytes to) const;

  // Each piece without its prefix. One that lacks it gets `otherwise` before it, or becomes a gap.
  PieceList without_prefix(Bytes prefix, std::optional<Bytes> otherwise) const;

  // Each byte as the character at that place in the alphabet, which is in UTF-8.
  PieceList spelled(Bytes alphabet) const;

  // Each piece as the places of its characters in the alphabet. One that has any other character
  // is kept as it is, or becomes a gap.
  PieceList unspelled(Bytes alphabet, bool keeps_others) const;

 private:
  static constexpr u64 kGap = u64{1} << 63;

  size_t start(size_t id) const { return ends_[id] & ~kGap; }

  // Calls `found(id, at)` for each place where a piece holds `part`, leaving out overlaps.
  void search(Bytes part, auto found) const;

  Buffer<u8> bytes_;
  Buffer<u64> ends_;  // after a first 0
};

// Finds a piece's id by its bytes. A repeated piece has its last.
class PieceIndex {
 public:
  explicit PieceIndex(const PieceList& pieces);

  // kNoId if there is none. The bytes must lie in a PieceList, for the sake of its padding.
  TOKSMITH_INLINE Id find(Bytes piece) const { return find(piece, hash_of(piece)); }

  // Appends what `find` gives for each of some hundred texts, whose waits for memory overlap.
  void find_each(const PieceList& texts, Buffer<Id>& out) const;

  // What `find` gives for the piece that each pair of ids makes: the left one's, and then the right
  // one's less its first `prefix_size` bytes.
  Buffer<Id> find_joined(std::span<const Id> pairs, size_t prefix_size) const;

  // The ids of the pieces that a later id has too.
  const std::vector<Id>& repeats() const { return repeats_; }

 private:
  // A row holds some bits of the piece's hash above its id plus one, or else 0.
  static constexpr u32 kIdBits = (u32{1} << 22) - 1;

  struct Place {
    size_t at;
    u32 tag;
  };

  TOKSMITH_INLINE static u64 hash_of(Bytes piece) {
    if (piece.size() > ShortBytes::kMaxSize) return hash_bytes(piece) * kScatter;
    const ShortBytes key = ShortBytes::read(piece.data(), piece.size());
    return mix(mix(key.low) ^ key.high) * kScatter;
  }
  const u32* home(u64 hash) const { return &rows_[hash >> 32 & (rows_.size() - 1)]; }

  TOKSMITH_INLINE Place place(Bytes piece, u64 hash) const {
    const ShortBytes key = ShortBytes::read(piece.data(), piece.size());
    const bool is_short = piece.size() <= ShortBytes::kMaxSize;
    const u32 tag = static_cast<u32>(hash) & ~kIdBits;
    for (size_t at = hash >> 32;; ++at) {
      const u32 row = rows_[at &= rows_.size() - 1];
      if (row == 0) return {at, tag};
      if ((row ^ tag) > kIdBits) continue;
      const Bytes other = pieces_.between((row & kIdBits) - 1, row & kIdBits);
      if (ShortBytes::read(other.data(), other.size()) == key &&
          (is_short || as_chars(other) == as_chars(piece))) {
        return {at, tag};
      }
    }
  }

  TOKSMITH_INLINE Id find(Bytes piece, u64 hash) const {
    return (rows_[place(piece, hash).at] & kIdBits) - 1;
  }

  const PieceList& pieces_;
  std::vector<u32> rows_;
  std::vector<Id> repeats_;
};

}  // namespace toksmith
