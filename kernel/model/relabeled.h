// A model that cuts a word as another model does, and gives the parts ids of its own.
#pragma once

#include "base/trie.h"
#include "model/model.h"

namespace toksmith {

class Relabeled final : public Model {
 public:
  explicit Relabeled(const Image& image)
      : cutter_(make_model(image.within("cutter"))),
        ids_(image.table<Id>("ids")),
        pieces_(image.table<Trie::Node>("pieces")),
        unknown_(static_cast<Id>(image.setting("unknown"))) {}

  void segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const override {
    const size_t first = out.size();
    cutter_->segment(word, {how.poll}, out);
    for (Piece& piece : std::span(out).subspan(first)) {
      Id id = ids_[piece.id];
      if (id == kNoId) id = pieces_.find(slice(word, piece.range));
      piece.id = id != kNoId && how.allows(id) ? id : unknown_;
    }
  }

 private:
  const std::unique_ptr<const Model> cutter_;
  const std::span<const Id> ids_;  // by the cutter's id; kNoId for its unknown one
  const Trie pieces_;              // for the text that the cutter doesn't know
  const Id unknown_;
};

}  // namespace toksmith
