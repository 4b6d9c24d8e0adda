#include "bpe/byte_bpe.h"
#include "bpe/merge_bpe.h"
#include "bpe/score_bpe.h"

namespace toksmith {

std::unique_ptr<Model> make_bpe_model(const Image& image) {
  if (image.kind() == "byte_bpe") return std::make_unique<ByteBpe>(image);
  if (image.kind() == "merge_bpe") return std::make_unique<MergeBpe>(image);
  if (image.kind() == "score_bpe") return std::make_unique<ScoreBpe>(image);
  return nullptr;
}

}  // namespace toksmith
