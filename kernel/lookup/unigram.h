// Kudo's unigram language model (2018). A word's segmentations are the paths through a lattice,
// whose edges are the pieces that occur in it, and a path's score is the sum of its pieces'.
#pragma once

#include "lookup/lookup_model.h"

namespace toksmith {

class Unigram final : public LookupModel {
 public:
  explicit Unigram(const Image& image);

  std::vector<Segmentation> best(Bytes word, const Segmenting& how, size_t count) const override;

 private:
  // The id is kNoId for a character that is no piece.
  struct Edge {
    Id id;
    u32 size;
  };

  void cut(Bytes word, Writer& out) const override;

  double score_of(Id id) const { return id == kNoId ? unknown_score_ : scores_[id]; }
  bool can_take(Edge edge) const { return edge.id != kNoId || takes_unknown_; }

  template <class Visit>
  void edges_from(Bytes word, size_t start, Writer& out, Visit visit) const;
  template <class Score, class Offer, class Take>
  void search(Bytes word, Writer& out, Offer offer, Take take) const;
  template <class Score, class Take>
  void find_best(Bytes word, Writer& out, Take take) const;
  template <class Take>
  void find_best(Bytes word, Writer& out, Take take) const;
  template <class Take>
  void draw(Bytes word, Writer& out, Take take) const;

  std::vector<std::vector<Piece>> best_paths(Bytes word, Writer& out, size_t count) const;

  const std::span<const double> scores_;
  const double unknown_score_;
  const bool takes_unknown_;
  const bool sums_floats_;  // as SentencePiece does; tokenizers sums doubles
};

}  // namespace toksmith
