// Reading and writing UTF-8. A byte that is not part of a valid sequence reads as one U+FFFD.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>

#include "base/bits.h"

namespace toksmith {

inline constexpr char32_t kReplacement = 0xFFFD;

struct Character {
  char32_t code;
  u32 size;  // in bytes
  bool is_invalid() const { return code == kReplacement && size == 1; }
};

inline bool is_continuation(u8 byte) { return (byte & 0xC0) == 0x80; }

// In characters, of valid UTF-8.
size_t length_of(const auto& text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation));
}

// Python's strings and JSON's escapes can hold UTF-16's surrogates.
TOKSMITH_INLINE bool is_surrogate(char32_t code) { return code >> 11 == 0xD800 >> 11; }
inline bool are_paired(char32_t high, char32_t low) {
  return high >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10;
}
inline char32_t paired_code(char32_t high, char32_t low) {
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

// Such as "U+00E9", for a message.
inline std::string name_of(Character character) {
  char name[16];
  std::snprintf(name, sizeof name, "U+%04X", unsigned{character.code});
  return name;
}

// The character that starts in the lowest of four bytes.
TOKSMITH_INLINE Character decode_utf8(u32 bytes) {
  if ((bytes & 0x80) == 0) return {bytes & 0x7F, 1};
  if ((bytes & 0xC0C0F0) == 0x8080E0) {
    const char32_t code = (bytes & 0x0F) << 12 | (bytes & 0x3F00) >> 2 | (bytes >> 16 & 0x3F);
    if (code >= 0x800 && !is_surrogate(code)) return {code, 3};
  } else if ((bytes & 0xC0E0) == 0x80C0) {
    const char32_t code = (bytes & 0x1F) << 6 | (bytes >> 8 & 0x3F);
    if (code >= 0x80) return {code, 2};
  } else if ((bytes & 0xC0C0C0F8) == 0x808080F0) {
    const char32_t code = (bytes & 0x07) << 18 | (bytes & 0x3F00) << 4 | (bytes & 0x3F0000) >> 10 |
                          (bytes >> 24 & 0x3F);
    if (code >= 0x10000 && code < 0x110000) return {code, 4};
  }
  return {kReplacement, 1};
}

TOKSMITH_INLINE Character character_at(Bytes text, size_t at) {
  if (at + 4 <= text.size()) [[likely]]
    return decode_utf8(load<u32>(&text[at]));
  u32 bytes = 0;
  for (size_t i = text.size(); i > at; --i) bytes = bytes << 8 | text[i - 1];
  return decode_utf8(bytes);
}

// The character that ends at `end`, which is a boundary between characters and not 0.
inline Character character_before(Bytes text, size_t end) {
  size_t start = end - 1;
  while (start > 0 && end - start < 4 && is_continuation(text[start])) --start;
  const Character character = character_at(text, start);
  return start + character.size == end ? character : Character{kReplacement, 1};
}

// Returns the end of what it wrote.
TOKSMITH_INLINE u8* write_utf8(char32_t code, u8* out) {
  if (code < 0x80) {
    *out++ = static_cast<u8>(code);
    return out;
  }
  if (code < 0x800) {
    *out++ = static_cast<u8>(0xC0 | code >> 6);
  } else {
    if (code < 0x10000) {
      *out++ = static_cast<u8>(0xE0 | code >> 12);
    } else {
      *out++ = static_cast<u8>(0xF0 | code >> 18);
      *out++ = static_cast<u8>(0x80 | (code >> 12 & 0x3F));
    }
    *out++ = static_cast<u8>(0x80 | (code >> 6 & 0x3F));
  }
  *out++ = static_cast<u8>(0x80 | (code & 0x3F));
  return out;
}

// Writes the character at `at` of a Python string, and moves past it.
template <class Unit>
TOKSMITH_INLINE u8* write_character(std::span<const Unit> units, size_t& at, u8* out) {
  char32_t code = units[at++];
  if (is_surrogate(code)) [[unlikely]] {
    const bool is_paired = at < units.size() && are_paired(code, units[at]);
    code = is_paired ? paired_code(code, units[at++]) : kReplacement;
  }
  return write_utf8(code, out);
}

}  // namespace toksmith
