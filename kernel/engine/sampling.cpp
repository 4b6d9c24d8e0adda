#include "engine/sampling.h"

#include <queue>

namespace toksmith {
namespace {

class Sampler final : public Sink {
 public:
  Sampler(const Model& model, const Segmenting& how, Buffer<Id>& out)
      : model_(model), how_(how), out_(out) {}

  void token(Id id, Bytes, Range) override { out_.push_back(id); }

  void word(Bytes text, Range word) override {
    if (++words_ == 0) how_.poll();
    pieces_.clear();
    model_.segment(slice(text, word), how_, pieces_);
    for (const Piece& piece : pieces_) out_.push_back(piece.id);
  }

 private:
  const Model& model_;
  const Segmenting& how_;
  Buffer<Id>& out_;
  std::vector<Piece> pieces_;
  u8 words_ = 0;
};

// Scores add up over words, so each of the best segmentations of a text is one of the best for all
// but its last word, followed by one of the best for that word.
class Ranker final : public Sink {
 public:
  Ranker(const Model& model, const Segmenting& how, size_t count)
      : model_(model), how_(how), count_(count) {}

  void token(Id id, Bytes, Range) override { append({&id, 1}); }

  void word(Bytes text, Range word) override {
    how_.poll();
    extend(model_.best(slice(text, word), how_, count_));
  }

  void append(std::span<const Id> ids) { extend({{{ids.begin(), ids.end()}}}); }

  std::vector<Segmentation> finish() const {
    std::vector<Segmentation> results;
    for (const Candidate& candidate : candidates_) {
      how_.poll();
      std::vector<Id> ids;
      for (size_t at = candidate.link; at != 0; at = links_[at].previous) {
        for (size_t i = links_[at].ids.end; i > links_[at].ids.start;) ids.push_back(ids_[--i]);
      }
      std::ranges::reverse(ids);
      results.push_back({std::move(ids), candidate.score});
    }
    return results;
  }

 private:
  // A word's part of `ids_`, and the link of the word before. Link 0 is the start of the text.
  struct Link {
    Range ids;
    size_t previous;
  };

  struct Candidate {
    double score;
    size_t link;
  };

  // A candidate and an ending, by their ranks. Ties have an order, so that every heap agrees.
  struct Pair {
    double score;
    size_t candidate, ending;

    bool operator<(const Pair& other) const {
      if (score != other.score) return score < other.score;
      return std::pair(ending, candidate) > std::pair(other.ending, other.candidate);
    }
  };

  // Both lists are in order, so a pair can't be next until the pair before it has been taken.
  void extend(const std::vector<Segmentation>& endings) {
    std::priority_queue<Pair> pairs;
    const auto consider = [&](size_t candidate, size_t ending) {
      if (candidate < candidates_.size() && ending < endings.size())
        pairs.push({candidates_[candidate].score + endings[ending].score, candidate, ending});
    };
    std::vector<Range> stored;  // where the ids of the endings taken so far are
    std::vector<Candidate> longer;
    for (consider(0, 0); !pairs.empty() && longer.size() < count_;) {
      const auto [score, candidate, ending] = pairs.top();
      pairs.pop();
      consider(candidate + 1, ending);
      if (candidate == 0) {
        consider(0, ending + 1);
        stored.push_back({ids_.size(), ids_.size() + endings[ending].ids.size()});
        ids_.append(endings[ending].ids);
      }
      longer.push_back({score, links_.size()});
      links_.push_back({stored[ending], candidates_[candidate].link});
    }
    candidates_ = std::move(longer);
  }

  const Model& model_;
  const Segmenting& how_;
  const size_t count_;
  Buffer<Id> ids_;
  std::vector<Link> links_ = {Link{}};
  std::vector<Candidate> candidates_ = {Candidate{}};  // for the text so far, the best first
};

}  // namespace

Buffer<Id> sample(const Engine& engine, const Text& text, const Request& request, u64 seed,
                  double strength) {
  const Pipeline& pipeline = engine.pipeline();
  Random random(seed);
  Segmenting how = request.segmenting(pipeline);
  how.random = &random;
  how.strength = strength;

  Buffer<Id> ids;
  Sampler sampler(*pipeline.model, how, ids);
  if (request.add_special) ids.append(pipeline.before);
  Engine::Lease(engine)->walk(text, request, sampler);
  if (request.add_special) ids.append(pipeline.after);
  return ids;
}

std::vector<Segmentation> best_segmentations(const Engine& engine, const Text& text,
                                             const Request& request, size_t count) {
  const Pipeline& pipeline = engine.pipeline();
  const Segmenting how = request.segmenting(pipeline);
  Ranker ranker(*pipeline.model, how, count);
  if (request.add_special) ranker.append(pipeline.before);
  Engine::Lease(engine)->walk(text, request, ranker);
  if (request.add_special) ranker.append(pipeline.after);
  return ranker.finish();
}

}  // namespace toksmith
