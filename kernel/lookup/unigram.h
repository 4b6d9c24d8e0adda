// Kudo's unigram language model (2018). A word's segmentations are the paths through a lattice,
// whose edges are the pieces that occur in it, and a path's score is the sum of its pieces'.
#pragma once

#include "lookup/lattices.h"
#include "lookup/lookup_model.h"

namespace toksmith {

class Unigram final : public LookupModel {
 public:
  explicit Unigram(const Image& image);

  void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const override;
  std::vector<Segmentation> best(Bytes word, const Segmenting& how, size_t count) const override;

  bool drafts() const override { return drafts_; }
  float settle(const Words& segments, std::span<const u32> drafts, float sum, const Poll& poll,
               Buffer<Id>& out) const override;

 private:
  // SentencePiece starts its sum again from zero once it is past this. That changes how later sums
  // round, and so which of two nearly equal paths wins.
  static constexpr float kLargestSum = 100'000;

  // The id is kNoId for a character that is no piece.
  struct Edge {
    Id id;
    u32 size;
  };

  void cut(Bytes word, Writer& out) const override;

  float write_from(float sum, Bytes word, Writer& out) const;
  void draft(Bytes word, const Lattices::Path& path, Buffer<u32>& out) const;

  double score_of(Id id) const { return id == kNoId ? unknown_score_ : scores_[id]; }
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

  const std::span<const double> scores_;
  const double unknown_score_;
  const bool takes_unknown_;
  const bool sums_floats_;      // as SentencePiece does; tokenizers sums doubles
  const double largest_score_;  // whatever its sign
  const Bytes byte_kinds_;      // for `Lattices`
  const bool drafts_;
};

}  // namespace toksmith
