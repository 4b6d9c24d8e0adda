// Turns words into ids: from one thread's cache where it can, and else by the model.
#pragma once

#include "engine/pipeline.h"
#include "engine/word_cache.h"

namespace toksmith {

class WordEncoder {
 public:
  explicit WordEncoder(const Pipeline& pipeline) : pipeline_(pipeline) {}

  // Says how much text is coming, so that the cache needn't grow in steps.
  void expect(size_t bytes) { cache_.make_room(bytes); }

  // Both append the model's ids for each word in turn.
  void encode(Bytes text, std::span<const Range> words, const Request& request, Buffer<Id>& out);
  void encode(const Words& words, const Request& request, Buffer<Id>& out);

  void recycle() { late_ids_.recycle(); }

 private:
  static constexpr u32 kNoTask = ~u32{0};

  // A word that the hot loop left out, to be seen to later with the others.
  struct Gap {
    ShortBytes key;
    Bytes word;
    size_t place;        // in the output
    Range ids = {};      // in `late_ids_`, if the cache has them
    u32 task = kNoTask;  // in `tasks_`, if it hasn't
  };

  void encode_hits(const Words& words, Range group, Buffer<Id>& out);
  void fill_gaps(const Request& request, Buffer<Id>& out);
  u32 task_for(const Gap& gap);
  void learn(ShortBytes key, WordTask& task, const Request& request);

  const Pipeline& pipeline_;
  WordCache cache_;
  Buffer<Gap> gaps_;
  Buffer<WordTask> tasks_;
  Buffer<ShortBytes> task_keys_;
  Buffer<Id> late_ids_;
  u16 recent_tasks_[1024] = {};  // by hash; only hints
};

}  // namespace toksmith
