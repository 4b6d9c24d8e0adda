// A stretch of text and its words, as the vector loops leave them.
#pragma once

#include "base/buffer.h"

namespace toksmith {

struct Words {
  static constexpr size_t kLongestText = (size_t{1} << 32) - 256;

  size_t size() const { return count; }
  Range operator[](size_t i) const { return {bounds[i], bounds[i + to_end]}; }

  // Whether a position parts two segments of one word, rather than two words.
  bool is_seam(size_t at) const { return seams.size() > 0 && seams[at / 64] >> at % 64 & 1; }

  // Copies the text between zeros, so that loads need no bounds.
  void start(Bytes original) {
    constexpr size_t kBefore = 64, kAfter = 64 + 16;
    u8* const copy = padded.room_for(kBefore + original.size() + kAfter) + kBefore;
    std::memset(copy - 8, 0, 8);
    std::memset(std::ranges::copy(original, copy).out, 0, kAfter);
    text = {copy, original.size()};
    seams.clear();
  }

  // Puts a space before the text, which moves every position by one.
  void start_with_space() {
    text = {text.data() - 1, text.size() + 1};
    *const_cast<u8*>(text.data()) = ' ';
  }

  void recycle() {
    padded.recycle();
    bounds.recycle();
    masks.recycle();
    seams.recycle();
  }

  Bytes text;
  size_t count = 0;

  // Each word's start, and then the last one's end. Where words don't touch, all their ends follow.
  Buffer<u32> bounds;
  size_t to_end = 1;

  Buffer<u8> padded;
  Buffer<u64> masks;  // the scanner's, for its own use
  Buffer<u64> seams;  // a bit for each byte, or nothing
};

}  // namespace toksmith
