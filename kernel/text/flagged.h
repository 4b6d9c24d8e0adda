// Finds the few characters of a text that a normalizer must look at.
#pragma once

#include "simd/backend.h"

namespace toksmith {

// The characters whose value in the table is not 0, and a byte `if_doubled` before another.
class Flagged {
 public:
  Flagged(const CodeTable& table, Bytes text, u8 if_doubled = 0)
      : table_(table), text_(text), if_doubled_(if_doubled) {}

  // The start of the first from `from` on, or else the text's size. `from` never goes back.
  size_t next(size_t from) {
    while (true) {
      for (; found_ != end_; ++found_) {
        if (tile_.start + *found_ >= from) return tile_.start + *found_;
      }
      if (tile_.end == text_.size()) return text_.size();
      search(std::max(tile_.end, from));
    }
  }

 private:
  static constexpr size_t kTile = 2048;

  void search(size_t start) {
    // The copy goes on past the tile, for a character that starts in it.
    u8 padded[kTile + 128];
    const Bytes copied = text_.subspan(start, std::min(text_.size() - start, kTile + 4));
    std::memset(std::ranges::copy(copied, padded).out, 0, 64 + 4);
    tile_ = {start, start + std::min(copied.size(), kTile)};
    found_ = positions_;
    end_ = backend().find_flagged(table_, {padded, tile_.size()}, if_doubled_, positions_);
    if (tile_.end == text_.size()) return;
    size_t last = tile_.end - 1;
    while (tile_.end - last < 4 && is_continuation(text_[last])) --last;
    tile_.end = std::max(tile_.end, last + character_at(text_, last).size);
  }

  const CodeTable& table_;
  const Bytes text_;
  const u8 if_doubled_;
  Range tile_ = {};
  u32 positions_[kTile];
  const u32 *found_ = nullptr, *end_ = nullptr;
};

}  // namespace toksmith
