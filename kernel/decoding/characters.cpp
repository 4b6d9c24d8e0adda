#include "decoding/characters.h"

#include <algorithm>

#include "text/utf8.h"

namespace toksmith {
namespace {

constexpr size_t kBlock = 64;

// Calls `visit(block, size)`. It may read three bytes past a whole block, and zeros end the text.
TOKSMITH_INLINE void for_each_block(Bytes text, auto visit) {
  u8 padded[kBlock + 3];
  for (size_t start = 0; start < text.size(); start += kBlock) {
    const u8* block = &text[start];
    const size_t left = text.size() - start;
    if (left < sizeof padded) {
      std::memset(padded, 0, sizeof padded);
      block = static_cast<u8*>(std::memcpy(padded, block, left));
    }
    visit(block, std::min(kBlock, left));
  }
}

TOKSMITH_INLINE bool is_ascii(const u8* block) {
  u64 bits = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < kBlock; i += 8) bits |= load<u64>(block + i);
  return (bits & 0x8080808080808080) == 0;
}

// All ones or all zeros, as a vector's comparison gives.
template <class T = u8>
TOKSMITH_INLINE T mask(bool condition) {
  return static_cast<T>(-T{condition});
}

// Nonzero if a character starts at `at` that is cut short, overlong or a surrogate, or above
// U+10FFFF. Those that start with F5 or more are left to the caller.
TOKSMITH_INLINE u8 fault(const u8* at) {
  const u8 lead = at[0], next = at[1];
  const auto lacks = [&](size_t i) { return mask(!is_continuation(at[i])); };
  return (mask(lead >= 0xC0) & lacks(1)) | (mask(lead >= 0xE0) & lacks(2)) |
         (mask(lead >= 0xF0) & lacks(3)) | mask((lead & 0xFE) == 0xC0) |
         (mask(lead == 0xE0) & mask(next < 0xA0)) | (mask(lead == 0xED) & mask(next >= 0xA0)) |
         (mask(lead == 0xF0) & mask(next < 0x90)) | (mask(lead == 0xF4) & mask(next >= 0x90));
}

// The character at `at`, if one starts there that fits in a Unit.
template <class Unit>
TOKSMITH_INLINE Unit reading(const u8* at) {
  const auto then = [&](Unit code, size_t i) {
    return static_cast<Unit>(code << 6 | (at[i] & 63));
  };
  const auto from = [&](u8 least, Unit longer, Unit shorter) {
    return static_cast<Unit>(shorter ^ ((longer ^ shorter) & mask<Unit>(at[0] >= least)));
  };
  const Unit two = then(at[0] & 0x1F, 1), three = then(two, 2);
  Unit code = from(0x80, two, at[0]);
  if constexpr (sizeof(Unit) >= 2) code = from(0xE0, three, code);
  if constexpr (sizeof(Unit) == 4) code = from(0xF0, then(three, 3) & 0x1FFFFF, code);
  return code;
}

}  // namespace

std::optional<CharacterSurvey> survey_characters(Bytes text) {
  size_t all_continuations = 0, all_claimed = 0;
  u8 largest = 0, faults = 0;
  for_each_block(text, [&](const u8* block, size_t) {
    if (is_ascii(block)) return;
    u8 continuations = 0, claimed = 0;
    for (size_t i = 0; i < kBlock; ++i) {
      const u8 byte = block[i];
      largest = std::max(largest, byte);
      faults |= fault(block + i);
      continuations += is_continuation(byte);
      claimed += (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
    }
    all_continuations += continuations;
    all_claimed += claimed;
  });
  // With no fault, no two characters claim one byte. So equal counts leave no byte stray.
  if (faults || largest >= 0xF5 || all_claimed != all_continuations) return std::nullopt;
  const char32_t limit = largest < 0x80   ? 0x7F
                         : largest < 0xC4 ? 0xFF
                         : largest < 0xF0 ? 0xFFFF
                                          : 0x10FFFF;
  return CharacterSurvey{text.size() - all_continuations, limit};
}

size_t count_line_feeds(Bytes text) {
  size_t all = 0;
  for_each_block(text, [&](const u8* block, size_t) {
    u8 count = 0;
    for (size_t i = 0; i < kBlock; ++i) count += block[i] == '\n';
    all += count;
  });
  return all;
}

template <class Unit>
void write_characters(Bytes text, Unit* out) {
  for_each_block(text, [&](const u8* block, size_t size) {
    Unit codes[kBlock];
    if (size == kBlock && is_ascii(block)) {
      for (size_t i = 0; i < kBlock; ++i) codes[i] = block[i];
      out = std::copy_n(codes, kBlock, out);
      return;
    }
    u8 steps[kBlock];
    for (size_t i = 0; i < kBlock; ++i) {
      codes[i] = reading<Unit>(block + i);
      steps[i] = !is_continuation(block[i]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < size; ++i) {
      *out = codes[i];
      out += steps[i];
    }
  });
  *out = 0;
}

template void write_characters(Bytes, u8*);
template void write_characters(Bytes, u16*);
template void write_characters(Bytes, u32*);

}  // namespace toksmith
