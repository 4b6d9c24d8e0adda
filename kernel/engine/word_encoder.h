// Turns words into ids: from one thread's cache where it can, and else by the model.
#pragma once

#include "engine/pipeline.h"
#include "model/word_cache.h"

namespace toksmith {

class WordEncoder {
 public:
  explicit WordEncoder(const Pipeline& pipeline) : pipeline_(pipeline) {}

  // Says how much text is coming, so that the cache needn't grow in steps.
  void expect(size_t bytes) { cache_.make_room(bytes); }

  void encode(Bytes word, const Request& request, Buffer<Id>& out);

  // Equals `encode` on each word in turn.
  void encode(const Words& words, const Request& request, Buffer<Id>& out);

 private:
  void encode_slowly(ShortBytes key, Bytes word, const Request& request, Buffer<Id>& out);

  const Pipeline& pipeline_;
  WordCache cache_;
};

}  // namespace toksmith
