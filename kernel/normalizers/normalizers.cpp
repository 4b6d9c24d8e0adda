#include "normalizers/character_map.h"
#include "normalizers/normal_form.h"
#include "normalizers/precompiled.h"
#include "normalizers/sentencepiece.h"

namespace toksmith {

std::unique_ptr<Rewriter> make_normalizer(const Image& image) {
  if (image.kind() == "normal_form") return std::make_unique<NormalForm>(image);
  if (image.kind() == "character_map") return std::make_unique<CharacterMap>(image);
  if (image.kind() == "precompiled") return std::make_unique<Precompiled>(image);
  if (image.kind() == "sentencepiece") return std::make_unique<SentencePieceNormalizer>(image);
  return nullptr;
}

}  // namespace toksmith
