#include "text/text.h"

#include "simd/backend.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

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

Text Text::part(Range range) const {
  Text text = slice(range);
  text.resumes_ = resumes_ || range.start > 0;
  return text;
}

Bytes Text::utf8(Buffer<u8>& scratch) const {
  if (is_utf8()) return {data_, size_};
  scratch.clear();
  u8* out = scratch.room_for(size_ * std::min<size_t>(unit_size(encoding_) + 1, 4) + 64);
  scratch.end_at(backend().transcode(data_, size_, unit_size(encoding_), out));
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
