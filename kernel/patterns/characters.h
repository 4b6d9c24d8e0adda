// A text as patterns see it: arrays with an item for each character.
#pragma once

#include "base/buffer.h"

namespace toksmith {

// What a pattern makes of a character, as two bits. With neither, it lies in a gap between matches.
enum Event : u8 {
  kStartsMatch = 1,  // alone, that is an empty match before the character
  kIsMatched = 2,
};

struct Characters {
  // As a mask, this keeps the offset in an entry of an automaton's table. Zero makes that a start.
  static constexpr std::int8_t kJoined = -4;

  void recycle() {
    heads.recycle();
    symbols.recycle();
    codes.recycle();
    joined.recycle();
    dropped.recycle();
    rows.recycle();
    states.recycle();
  }

  // An array with room for the text's end, and for a vector's load or store from there.
  template <class T>
  T* room_in(Buffer<T>& array) const {
    return array.room_for(count + 65);
  }

  size_t count = 0;
  Buffer<u64> heads;  // a bit for each byte that starts a character, and for the text's end
  Buffer<u8> symbols;
  Buffer<char32_t> codes;  // only for patterns that compare characters

  // kJoined where a character is in one word with the one before, and else 0, as at both ends.
  Buffer<std::int8_t> joined;
  Buffer<std::int8_t> dropped;  // not 0 where a character is in no word

  // Of the pattern that ran last. A state's lowest bits are an Event, and the text's end has one.
  Buffer<u32> rows;
  Buffer<u16> states;
};

}  // namespace toksmith
