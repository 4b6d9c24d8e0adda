#include "model/model.h"

#include "model/relabeled.h"

namespace toksmith {

void Model::encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const {
  const Segmenting how{poll};
  std::vector<Piece> pieces;
  for (WordTask& task : tasks) {
    pieces.clear();
    segment(task.word, how, pieces);
    task.ids = {out.size(), out.size() + pieces.size()};
    for (const Piece& piece : pieces) out.push_back(piece.id);
  }
}

std::unique_ptr<Model> make_model(const Image& image) {
  if (image.kind() == "relabeled") return std::make_unique<Relabeled>(image);
  if (auto model = make_bpe_model(image)) return model;
  if (auto model = make_lookup_model(image)) return model;
  throw BadTables("no model is called " + std::string(image.kind()));
}

}  // namespace toksmith
