// Unicode's normalization form C (UAX #15), from the tables in the image.
#pragma once

#include <vector>

#include "text/code_table.h"
#include "text/rewriter.h"
#include "text/utf8.h"

namespace toksmith {

class Nfc final : public Rewriter {
 public:
  explicit Nfc(const Image& image);

  // The text itself if it is in NFC already, as nearly all text is; else a view of `scratch`.
  Bytes rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const override;

  bool starts_afresh(Bytes text, size_t at) const override {
    return is_stable(character_at(text, at).code);
  }

  // A stable character is left alone by all that precedes it, so NFC can start afresh there.
  bool is_stable(char32_t code) const { return properties_[code] == 0; }

 private:
  // A property is the rank of the character's combining class, and this flag if the character
  // never survives NFC or can join the one before it.
  static constexpr u8 kMayChange = 0x80;

  struct Decomposition {
    char32_t code;
    char32_t parts[4];  // ended early by 0
  };
  struct Composition {
    char32_t first, second, composite;
  };

  u8 combining_class(char32_t code) const { return properties_[code] & ~kMayChange; }
  Range next_suspect(Bytes text, size_t from) const;
  void normalize(Bytes sequence, std::vector<char32_t>& codes, Buffer<u8>& out) const;
  void decompose(char32_t code, std::vector<char32_t>& codes) const;
  void reorder(std::vector<char32_t>& codes) const;
  void compose(std::vector<char32_t>& codes) const;
  char32_t composite(char32_t first, char32_t second) const;

  CodeTable properties_;
  std::span<const Decomposition> decompositions_;  // sorted
  std::span<const Composition> compositions_;      // sorted
};

}  // namespace toksmith
