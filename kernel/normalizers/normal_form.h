// Unicode's normalization forms (UAX #15): NFC, NFD, NFKC or NFKD, by the tables in the image.
#pragma once

#include <vector>

#include "normalizers/replacements.h"
#include "text/flagged.h"
#include "text/rewriter.h"
#include "text/utf8.h"

namespace toksmith {

class NormalForm final : public Rewriter {
 public:
  explicit NormalForm(const Image& image);

  // The text itself if it passes the quick check, as most text does; else a view of `scratch`.
  Bytes rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const override;

  bool starts_afresh(Bytes text, size_t at) const override {
    return !(properties_[character_at(text, at).code] & kLeansBack);
  }

 private:
  // A property is the rank of the character's combining class, and two flags.
  static constexpr u8 kClass = 0x3F;
  static constexpr u8 kLeansBack = 0x40;  // it can join or pass the character before it
  static constexpr u8 kMayChange = 0x80;  // it can join that one, or is never in the form

  struct Composition {
    char32_t first, second, composite;
  };

  u8 combining_class(char32_t code) const { return properties_[code] & kClass; }
  Range next_suspect(Bytes text, size_t from, Flagged& flagged) const;
  void decompose(Bytes sequence, std::vector<char32_t>& codes) const;
  void reorder(std::vector<char32_t>& codes) const;
  void compose(std::vector<char32_t>& codes) const;
  char32_t composite(char32_t first, char32_t second) const;

  bool composed_;
  u8 first_unstable_byte_;  // characters that start with a lower one have no property
  CodeTable properties_;
  Replacements parts_;                         // full decompositions, but for Hangul's
  std::span<const Composition> compositions_;  // sorted
};

}  // namespace toksmith
