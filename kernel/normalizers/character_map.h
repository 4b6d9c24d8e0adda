// A normalizer that changes each character by itself: Lowercase, StripAccents, Nmt, most of BERT's.
#pragma once

#include "normalizers/replacements.h"
#include "text/rewriter.h"

namespace toksmith {

class CharacterMap final : public Rewriter {
 public:
  explicit CharacterMap(const Image& image);

  Bytes rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const override;
  bool starts_afresh(Bytes, size_t) const override { return true; }

 private:
  enum Action : u8 { kKeep, kDrop, kSpace, kReplace };

  Bytes ascii_;  // what each ASCII character becomes, if its action is to keep it
  CodeTable actions_;
  Replacements replaced_;
};

}  // namespace toksmith
