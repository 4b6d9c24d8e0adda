#include "lookup/unigram.h"

#include <cmath>

#include "lookup/trail.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

// One of the best paths to a place: its last edge, and the rank of the rest where that starts.
struct Path {
  double score;
  Id id;
  u32 size;
  size_t rank;
};

// Keeps the best of `paths` and of `before`, which go on by `last`. Both are in order.
void merge_paths(std::vector<Path>& paths, const std::vector<Path>& before, Path last,
                 size_t count) {
  std::vector<Path> merged(std::min(count, paths.size() + before.size()));
  size_t kept = 0, rank = 0;
  for (Path& path : merged) {
    if (rank < before.size()) path = {before[rank].score + last.score, last.id, last.size, rank};
    if (rank < before.size() && (kept == paths.size() || path.score > paths[kept].score)) {
      ++rank;
    } else {
      path = paths[kept++];
    }
  }
  paths = std::move(merged);
}

}  // namespace

Unigram::Unigram(const Image& image)
    : LookupModel(image),
      scores_(image.table<double>("scores")),
      unknown_score_(image.table<double>("unknown_score")[0]),
      sums_floats_(image.setting("sums_floats")),
      largest_score_(image.table<double>("largest_score")[0]),
      takes_unknown_(image.setting("takes_unknown")) {}

void Unigram::encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const {
  const bool sums_are_plain = takes_unknown_ && largest_score_ < 1e30 && !sums_floats_;
  if (!sums_are_plain) return LookupModel::encode(tasks, out, poll);
  const Segmenting how{poll};
  Writer writer(vocabulary_, how, out);
  const auto write = [&](WordTask& task, const Lattices::Path& path) {
    if (path.edges.empty()) return LookupModel::encode({&task, 1}, out, poll);
    const size_t first = out.size();
    writer.start_word(task.word);
    for (const auto& [id, start, end] : path.edges)
      writer.add(id, {start - path.start, end - path.start});
    writer.end_word();
    task.ids = {first, out.size()};
  };
  new_lattices()->solve(tasks, [](Bytes word) { return Lattices::Word{{}, word}; }, write, poll);
}

template <class Visit>
TOKSMITH_INLINE void Unigram::edges_from(Bytes word, size_t start, Writer& out, Visit visit) const {
  out.tick();
  const u32 character = character_at(word, start).size;
  bool is_piece = false;
  vocabulary_.pieces.prefixes(word.subspan(start), [&](Trie::Match match) {
    if (!out.how.allows(match.value)) return;
    is_piece |= match.size == character;
    visit(Edge{match.value, static_cast<u32>(match.size)});
  });
  if (!is_piece) visit(Edge{kNoId, character});
}

// Goes through the edges by their starts. `offer(step, edge, start, score)` may make the edge the
// step to its end, given the score at its start. `take` gets the steps that reach the word's end.
// The scores go on from `sum`, and the last is returned.
template <class Score, class Offer, class Take>
Score Unigram::search(Score sum, Bytes word, Writer& out, Offer offer, Take take) const {
  Trail<Score> trail;
  trail[0].score = sum;
  for (size_t at = 0; at < word.size();) {
    if (std::is_same_v<Score, float> && std::abs(trail[at].score) > kLargestSum) trail.rebase(at);
    if (trail.is_reached(at)) {
      const Score score = trail[at].score;
      edges_from(word, at, out,
                 [&](Edge edge) { offer(trail.reach(at + edge.size), edge, at, score); });
    }
    const size_t start = at;
    at += character_at(word, at).size;
    if (at < trail.frontier()) continue;
    if (!trail.is_reached(at)) refuse_unknown(word.subspan(start));
    trail.settle(take);
  }
  return trail[word.size()].score;
}

// Viterbi's algorithm. Of equal paths to a place, the one whose last piece is longest wins.
template <class Score, class Take>
Score Unigram::find_best(Score sum, Bytes word, Writer& out, Take take) const {
  const auto offer = [&](auto& step, Edge edge, size_t start, Score before) {
    const Score score = before + static_cast<Score>(score_of(edge.id));
    if (step.size > 0 && !(score > step.score)) return;
    // tokenizers fails here, even if the best path through the whole word would not come this way.
    if (!can_take(edge)) refuse_unknown(word.subspan(start));
    step = {score, edge.id, edge.size};
  };
  return search(sum, word, out, offer, take);
}

template <class Take>
void Unigram::find_best(Bytes word, Writer& out, Take take) const {
  sums_floats_ ? find_best(0.0f, word, out, take) : find_best(0.0, word, out, take);
}

template <class Score>
Score Unigram::best_from(Score sum, Bytes word, const Segmenting& how, Buffer<Piece>& path) const {
  Buffer<Id> none;
  Writer idle(vocabulary_, how, none);
  path.clear();
  return find_best(sum, word, idle, [&](Id id, Range range) { path.push_back({id, range}); });
}

template float Unigram::best_from(float, Bytes, const Segmenting&, Buffer<Piece>&) const;
template double Unigram::best_from(double, Bytes, const Segmenting&, Buffer<Piece>&) const;

// Forward filtering and backward sampling. A place's score is the logarithm of the weight of all
// paths to it. Each edge takes the place's step with its share of the weight so far, which leaves
// each with its share of the total: the draw that the backward pass needs there is already made.
template <class Take>
void Unigram::draw(Bytes word, Writer& out, Take take) const {
  const auto offer = [&](auto& step, Edge edge, size_t, double before) {
    if (!can_take(edge)) return;
    const double weight = before + out.how.strength * score_of(edge.id);
    if (step.size == 0) {
      step = {weight, edge.id, edge.size};
      return;
    }
    const double ratio = std::exp(-std::abs(weight - step.score));  // of the lesser to the greater
    const double share = (weight > step.score ? 1 : ratio) / (1 + ratio);
    step.score = std::max(weight, step.score) + std::log1p(ratio);
    if (out.how.random->next() < share) step = {step.score, edge.id, edge.size};
  };
  search(0.0, word, out, offer, take);
}

void Unigram::cut(Bytes word, Writer& out) const {
  const auto take = [&](Id id, Range range) { out.add(id, range); };
  out.how.random ? draw(word, out, take) : find_best(word, out, take);
}

// Viterbi's algorithm again, keeping `count` paths to each place.
std::vector<std::vector<Piece>> Unigram::best_paths(Bytes word, Writer& out, size_t count) const {
  std::vector<std::vector<Path>> paths_to(word.size() + 1);
  paths_to[0] = {Path{}};
  for (size_t at = 0; at < word.size(); at += character_at(word, at).size) {
    edges_from(word, at, out, [&](Edge edge) {
      if (!can_take(edge)) return;
      if (paths_to[at].size() > 1024) out.how.poll();
      const Path last = {score_of(edge.id), edge.id, edge.size, 0};
      merge_paths(paths_to[at + edge.size], paths_to[at], last, count);
    });
  }
  std::vector<std::vector<Piece>> paths(paths_to.back().size());
  for (size_t i = 0; i < paths.size(); ++i) {
    for (size_t end = word.size(), rank = i; end > 0;) {
      out.tick();
      const Path& path = paths_to[end][rank];
      paths[i].push_back({path.id, {end - path.size, end}});
      end -= path.size;
      rank = path.rank;
    }
    std::ranges::reverse(paths[i]);
  }
  return paths;
}

// Sums of floats can favour a path that is worse by a rounding error. The first is the path that
// `encode` takes all the same, and no other is given a higher score.
std::vector<Segmentation> Unigram::best(Bytes word, const Segmenting& how, size_t count) const {
  Buffer<Id> ids;
  Writer out(vocabulary_, how, ids);
  const auto segmentation_of = [&](std::span<const Piece> path) {
    double score = 0;
    ids.clear();
    out.start_word(word);
    for (const auto& [id, range] : path) {
      out.add(id, range);
      score += score_of(id);
    }
    out.end_word();
    return Segmentation{{ids.begin(), ids.end()}, score};
  };

  std::vector<Piece> first;
  find_best(word, out, [&](Id id, Range range) { first.push_back({id, range}); });
  std::vector<Segmentation> best = {segmentation_of(first)};
  for (const std::vector<Piece>& path : best_paths(word, out, count)) {
    if (best.size() == count || std::ranges::equal(path, first, {}, &Piece::id, &Piece::id))
      continue;
    best.push_back(segmentation_of(path));
    best.back().score = std::min(best.back().score, best.front().score);
  }
  return best;
}

}  // namespace toksmith
