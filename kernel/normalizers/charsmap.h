// SentencePiece's table of replacements. `_engine/charsmap.py` describes it, and `survey_charsmap`
// has checked every rule that a text can reach.
#pragma once

#include "text/code_table.h"

namespace toksmith {

class Charsmap {
 public:
  struct Rule {
    size_t size = 0;  // of the key; 0 if there was none
    Bytes replacement;
  };

  // The fields of a unit.
  static constexpr u32 kLabel = 0x800000FF, kEndsKey = 0x100, kValue = 0x7FFFFFFF;
  static size_t offset(u32 unit) { return size_t{unit >> 10} << (unit & 0x200 ? 8 : 0); }

  explicit Charsmap(const Image& image)
      : units_(image.table<u32>("units")),
        texts_(image.table<u8>("texts")),
        telltales_(image, "telltales"),
        pairs_(image.table<u8>("pairs")) {}

  // Of the `most` shortest keys that start the text, the longest.
  Rule match(Bytes text, size_t most) const {
    size_t node = offset(units_[0]), size = 0, leaf = 0;
    for (size_t at = 0; at < text.size() && most > 0; ++at) {
      node ^= text[at];
      if (text[at] == 0 || node >= units_.size() || (units_[node] & kLabel) != text[at]) break;
      const u32 unit = units_[node];
      node ^= offset(unit);
      if (unit & kEndsKey) size = at + 1, leaf = node, --most;
    }
    if (size == 0) return {};
    const u8* const start = &texts_[units_[leaf] & kValue];
    return {size, {start, std::strlen(reinterpret_cast<const char*>(start))}};
  }

  // Flags the characters that are a key, or the second of one.
  const CodeTable& telltales() const { return telltales_; }

  // False only if no key can lie on both sides of a position.
  bool may_span(Bytes text, size_t at) const {
    return pairs_[text[at - 1] * 32 + text[at] / 8] >> text[at] % 8 & 1;
  }

 private:
  std::span<const u32> units_;
  Bytes texts_;
  CodeTable telltales_;
  Bytes pairs_;  // a bit for each two bytes that are neighbours in some key
};

}  // namespace toksmith
