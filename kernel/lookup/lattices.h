// Viterbi's algorithm for many short words at once.
//
// It finds the paths that `Unigram::find_best` does with sums of doubles. That one waits for memory
// at each step through the trie, and guesses wrong at most of its branches. Here the words lie side
// by side, and each loop takes one step at all their places, with no branch on what it finds.
#pragma once

#include "base/trie.h"
#include "model/model.h"

namespace toksmith {

class Lattices {
 public:
  // The id is kNoId for a character that is no piece.
  struct Edge {
    Id id;
    u16 start, end;
  };

  // A word's text is one of these and then the other.
  struct Word {
    Bytes head, rest;
  };

  struct Path {
    std::span<const Edge> edges;  // none if the word is too long, or has too many pieces
    Bytes text;
    size_t start;   // of the text, as the edges count
    double margin;  // by which its score beats any other path's
  };

  Lattices(const Trie& pieces, std::span<const double> scores, double unknown_score)
      : pieces_(pieces), scores_(scores), unknown_score_(unknown_score) {}

  // Calls `use(task, path)` with the best path through each task's `spell(word)`, in order.
  template <class Spell, class Use>
  void solve(std::span<WordTask> tasks, Spell spell, Use use, const Poll& poll) {
    for (size_t groups = 1; !tasks.empty(); ++groups) {
      if (groups % 64 == 0) poll();
      size_ = count_ = 0;
      while (count_ < tasks.size() && size_ < kGroupBytes && add(spell(tasks[count_].word)))
        continue;
      const bool is_solved = count_ > 0 && solve();
      const size_t taken = std::max<size_t>(count_, 1);
      for (size_t i = 0; i < taken; ++i) use(tasks[i], is_solved ? best_path(i) : Path{});
      tasks = tasks.subspan(taken);
    }
  }

 private:
  static constexpr size_t kMostBytes = 4096;  // of the words together, with one more for each
  static constexpr size_t kMostEdges = 6 * kMostBytes;
  static constexpr size_t kGroupBytes = 768;  // whose lattices fit in the nearest cache

  // The two best scores of the paths to a place, and the best one's last edge.
  struct Place {
    double best, second;
    u32 edge;
  };

  bool add(Word word);
  bool solve();
  Path best_path(size_t word);

  void lay_out();
  bool find_edges();
  void sort_edges();

  const Trie& pieces_;
  const std::span<const double> scores_;
  const double unknown_score_;
  size_t size_ = 0, count_ = 0, edge_count_ = 0;
  u16 words_[kGroupBytes / 2 + 2] = {};  // where each starts, and the next would
  u8 text_[kMostBytes + 1];
  u16 starts_[kMostBytes];
  std::span<const u16> characters_;  // where each starts
  Place places_[kMostBytes];
  Edge found_[kMostEdges + 2 * kMostBytes], edges_[kMostEdges + kMostBytes];
};

}  // namespace toksmith
