#pragma once

#include "base/short_bytes.h"
#include "bpe/heap_merge.h"

namespace toksmith {

// A hash map from a piece to its symbol. A null span is no piece.
class SymbolMap {
 public:
  explicit SymbolMap(std::span<const Bytes> pieces)
      : pieces_(pieces), rows_(std::bit_ceil(pieces.size() * 3 / 2 + 1)) {
    for (Symbol symbol = 0; symbol < pieces.size(); ++symbol) {
      const Bytes piece = pieces[symbol];
      if (!piece.data()) continue;
      rows_[place(piece)] = {ShortBytes::of(piece), symbol};
      has_size_.resize(std::max(has_size_.size(), piece.size() + 1));
      has_size_[piece.size()] = true;
    }
  }

  bool has_size(size_t size) const { return size < has_size_.size() && has_size_[size]; }
  Symbol find(Bytes piece) const { return rows_[place(piece)].symbol; }
  void prefetch(Bytes piece) const { toksmith::prefetch(&rows_[home(piece)]); }

 private:
  struct Row {
    ShortBytes key;
    Symbol symbol = kNoSymbol;
  };

  size_t home(Bytes piece) const { return mix(hash_bytes(piece)) & (rows_.size() - 1); }

  size_t place(Bytes piece) const {
    const ShortBytes key = ShortBytes::of(piece);
    const bool is_short = piece.size() <= ShortBytes::kMaxSize;
    for (size_t at = home(piece);; at = (at + 1) & (rows_.size() - 1)) {
      const Row& row = rows_[at];
      if (row.symbol == kNoSymbol) return at;
      if (row.key == key && (is_short || std::ranges::equal(pieces_[row.symbol], piece))) return at;
    }
  }

  std::span<const Bytes> pieces_;
  std::vector<Row> rows_;
  std::vector<bool> has_size_;
};

}  // namespace toksmith
