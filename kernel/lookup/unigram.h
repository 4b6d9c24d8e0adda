// Kudo's unigram language model (2018). A word's segmentations are the paths through a lattice,
// whose edges are the pieces that occur in it, and a path's score is the sum of its pieces'.
#pragma once

#include "lookup/lattices.h"
#include "lookup/lookup_model.h"

namespace toksmith {

class Unigram : public LookupModel {
 public:
  explicit Unigram(const Image& image);

  void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const override;
  std::vector<Segmentation> best(Bytes word, const Segmenting& how, size_t count) const override;

 protected:
  // SentencePiece starts its sum again from zero once it is past this. That changes how later sums
  // round, and so which of two nearly equal paths wins.
  static constexpr float kLargestSum = 100'000;

  std::unique_ptr<Lattices> new_lattices() const {
    return std::make_unique<Lattices>(vocabulary_.pieces, scores_, unknown_score_);
  }

  // Finds a word's best path from a running sum, a float or a double, and returns the sum after it.
  template <class Score>
  Score best_from(Score sum, Bytes word, const Segmenting& how, Buffer<Piece>& path) const;

  double score_of(Id id) const { return id == kNoId ? unknown_score_ : scores_[id]; }

  const std::span<const double> scores_;
  const double unknown_score_;
  const bool sums_floats_;      // as SentencePiece does; tokenizers sums doubles
  const double largest_score_;  // whatever its sign

 private:
  // The id is kNoId for a character that is no piece.
  struct Edge {
    Id id;
    u32 size;
  };

  void cut(Bytes word, Writer& out) const override;

  bool can_take(Edge edge) const { return edge.id != kNoId || takes_unknown_; }

  template <class Visit>
  void edges_from(Bytes word, size_t start, Writer& out, Visit visit) const;
  template <class Score, class Offer, class Take>
  Score search(Score sum, Bytes word, Writer& out, Offer offer, Take take) const;
  template <class Score, class Take>
  Score find_best(Score sum, Bytes word, Writer& out, Take take) const;
  template <class Take>
  void find_best(Bytes word, Writer& out, Take take) const;
  template <class Take>
  void draw(Bytes word, Writer& out, Take take) const;

  std::vector<std::vector<Piece>> best_paths(Bytes word, Writer& out, size_t count) const;

  const bool takes_unknown_;
};

}  // namespace toksmith
