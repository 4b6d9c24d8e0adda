#include "text/text.h"

#include "text/utf8.h"

namespace toksmith {
namespace {

// Writes the character at `at`, and moves past it.
template <class Unit>
TOKSMITH_INLINE u8* write_character(std::span<const Unit> units, size_t& at, u8* out) {
  char32_t code = units[at++];
  if (code >> 11 == 0xD800 >> 11) [[unlikely]] {
    const bool paired = code < 0xDC00 && at < units.size() && units[at] >> 10 == 0xDC00 >> 10;
    code = paired ? 0x10000 + ((code & 0x3FF) << 10 | (units[at++] & 0x3FF)) : kReplacement;
  }
  return write_utf8(code, out);
}

// Most text that is not ASCII is still mostly ASCII, and compilers vectorize a run of that.
template <class Unit>
u8* transcode(std::span<const Unit> units, u8* out) {
  constexpr size_t kRun = 32;
  size_t at = 0;
  while (at + kRun <= units.size()) {
    Unit all = 0;
    u8 narrowed[kRun];
    for (size_t i = 0; i < kRun; ++i) {
      all |= units[at + i];
      narrowed[i] = static_cast<u8>(units[at + i]);
    }
    if (all < 0x80) {
      std::memcpy(out, narrowed, kRun);
      out += kRun;
      at += kRun;
    } else {
      for (const size_t end = at + kRun; at < end;) out = write_character(units, at, out);
    }
  }
  while (at < units.size()) out = write_character(units, at, out);
  return out;
}

template <class Unit>
size_t skip_character(std::span<const Unit> units, size_t& at) {
  u8 bytes[4];
  return static_cast<size_t>(write_character(units, at, bytes) - bytes);
}

size_t unit_size(Encoding encoding) {
  return encoding == Encoding::kUcs4 ? 4 : encoding == Encoding::kUcs2 ? 2 : 1;
}

}  // namespace

template <class Visit>
auto Text::with_code_points(Visit visit) const {
  if (encoding_ == Encoding::kLatin1) return visit(std::span(data_, size_));
  if (encoding_ == Encoding::kUcs2)
    return visit(std::span(reinterpret_cast<const u16*>(data_), size_));
  return visit(std::span(reinterpret_cast<const u32*>(data_), size_));
}

Text Text::slice(Range range) const {
  return {data_ + range.start * unit_size(encoding_), range.size(), encoding_};
}

Bytes Text::utf8(Buffer<u8>& scratch) const {
  if (is_utf8()) return {data_, size_};
  scratch.clear();
  u8* out = scratch.room_for(size_ * std::min<size_t>(unit_size(encoding_) + 1, 4));
  scratch.end_at(with_code_points([&](auto units) { return transcode(units, out); }));
  return scratch;
}

size_t Text::position_of(size_t offset) const {
  if (is_utf8()) return offset;
  return with_code_points([&](auto units) {
    size_t at = 0;
    for (size_t bytes = 0; bytes < offset;) bytes += skip_character(units, at);
    return at;
  });
}

std::vector<size_t> Text::character_indexes() const {
  std::vector<size_t> indexes;
  indexes.reserve(size_ + 1);
  size_t index = 0;
  const auto add = [&](size_t character, size_t bytes) {
    while (bytes-- > 0) indexes.push_back(character);
  };
  if (is_utf8()) {
    while (indexes.size() < size_) add(index++, character_at({data_, size_}, indexes.size()).size);
  } else {
    with_code_points([&](auto units) {
      while (index < size_) {
        const size_t character = index;
        add(character, skip_character(units, index));
      }
    });
  }
  indexes.push_back(index);
  return indexes;
}

}  // namespace toksmith
