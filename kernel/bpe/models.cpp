#include "bpe/byte_bpe.h"

namespace toksmith {

std::unique_ptr<Model> make_bpe_model(const Image& image) {
  if (image.kind() == "byte_bpe") return std::make_unique<ByteBpe>(image);
  return nullptr;
}

}  // namespace toksmith
