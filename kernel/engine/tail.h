// What is left to do for a word that the cache lacks: any stages after the cached one, and the
// model. T5's space sign, for one, is then written once for each distinct word.
#pragma once

#include "engine/walker.h"

namespace toksmith {

// A token, and the part of a cached word that it stands for. Those with kNothing for an id only
// carry flags.
struct Located {
  static constexpr u32 kNothing = (u32{1} << 30) - 1;

  static constexpr size_t kNumbers = 3;  // that it takes among ids

  u32 id : 30;
  u32 ends_word : 1;         // as the model took it
  u32 ends_cached_word : 1;  // which the stages of the tail may have cut in several
  u32 start, end;
};

static_assert(sizeof(Located) == Located::kNumbers * sizeof(u32));

class Tail {
 public:
  // What is written for each token: its id, its draft, or the three numbers of a Located.
  enum class Form { kIds, kDrafts, kLocated };

  Tail(const Pipeline& pipeline, Form form) : pipeline_(pipeline), form_(form), walker_(pipeline) {}

  // Appends each word's tokens, in any order, and notes in its task where they are.
  void run(std::span<WordTask> tasks, const Request& request, Buffer<u32>& out);

  void recycle();

 private:
  void encode(std::span<WordTask> tasks, const Request& request, Buffer<Id>& out);
  void encode_parts(std::span<const WordTask> tasks, const Request& request);
  void cut_and_encode(std::span<WordTask> tasks, const Request& request, Buffer<Id>& out);
  void locate(std::span<WordTask> tasks, const Request& request, Buffer<u32>& out);

  const Pipeline& pipeline_;
  const Form form_;
  Walker walker_;

  // The words that the stages make of the tasks' words.
  Buffer<u8> text_;
  Buffer<size_t> text_ends_;
  Buffer<WordTask> parts_;
  Buffer<size_t> first_parts_;  // of each task, and then their number

  Buffer<Id> ids_;
  std::vector<Piece> pieces_;
  Buffer<Located> located_;
};

}  // namespace toksmith
