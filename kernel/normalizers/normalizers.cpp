#include "normalizers/nfc.h"

namespace toksmith {

std::unique_ptr<Rewriter> make_normalizer(const Image& image) {
  if (image.kind() == "nfc") return std::make_unique<Nfc>(image);
  return nullptr;
}

}  // namespace toksmith
