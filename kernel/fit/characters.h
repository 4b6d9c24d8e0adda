// A Python str, read in place a character at a time, with what Unicode says of each.
#pragma once

#include "normalizers/graphemes.h"
#include "text/utf8.h"

namespace toksmith::fit {

// What a character means to a reader who looks for a place to stop.
enum Role : u8 {
  kSpace = 1,         // whitespace at which a line may break
  kEndsSentence = 2,  // . ! ? 。 । ؟
  kCloses = 4,        // a bracket or quotation mark, which can follow a sentence's end
  kEndsWord = 8,      // a separator of a script that needs no space after it: ， 、 ་
  kPunctuation = 16,
};

class Characters {
  template <class Visit>
  TOKSMITH_INLINE auto with_units(Visit visit) const {
    if (width_ == 1) return visit(static_cast<const u8*>(data_));
    if (width_ == 2) return visit(static_cast<const u16*>(data_));
    return visit(static_cast<const u32*>(data_));
  }

 public:
  // `width` is the bytes of a code point: 1, 2 or 4.
  Characters(const Image& tables, const void* data, size_t size, size_t width)
      : graphemes_(tables), roles_(tables, "roles"), data_(data), size_(size), width_(width) {}

  size_t size() const { return size_; }

  // The engine takes a pair of surrogates for one character. So it reads here as that character
  // and a combining mark, which keeps the two together.
  TOKSMITH_INLINE char32_t operator[](size_t at) const {
    const char32_t code = unit(at);
    return is_surrogate(code) ? surrogate(at) : code;
  }

  bool is(u8 roles, size_t at) const { return roles_[unit(at)] & roles; }

  // The first character in the range that has one of the roles, or that has none. Else its end.
  size_t find(u8 roles, Range range, bool has = true) const {
    return with_units([&](const auto* units) {
      size_t at = range.start;
      while (at < range.end && static_cast<bool>(roles_[units[at]] & roles) != has) ++at;
      return at;
    });
  }

  // The position after the last such character. Else the range's start.
  size_t find_back(u8 roles, Range range, bool has = true) const {
    return with_units([&](const auto* units) {
      size_t at = range.end;
      while (at > range.start && static_cast<bool>(roles_[units[at - 1]] & roles) != has) --at;
      return at;
    });
  }

  size_t skip_spaces(Range range) const { return find(kSpace, range, false); }

  // The first CR or LF in the range, or its end.
  size_t line_end(Range range) const;

  // Whether a position lies between graphemes, as far as its two neighbours can show that.
  bool parts_at(size_t at) const {
    return at == 0 || at == size_ || graphemes_.always_part((*this)[at - 1], (*this)[at]);
  }

  // The end of the grapheme that starts at `at`.
  size_t grapheme_end(size_t at) const;

  // The last boundary between graphemes in the range or at its end. Its start must be one.
  size_t last_boundary(Range range) const;

 private:
  TOKSMITH_INLINE char32_t unit(size_t at) const {
    return with_units([&](const auto* units) -> char32_t { return units[at]; });
  }

  char32_t surrogate(size_t at) const;

  Graphemes graphemes_;
  CodeTable roles_;
  const void* data_;
  size_t size_, width_;
};

}  // namespace toksmith::fit
