// A text's other segmentations. They bypass the word cache, which holds only the usual one.
#pragma once

#include "engine/engine.h"

namespace toksmith {

// The ids of a segmentation drawn at random. `strength` is BPE's dropout, or Unigram's alpha.
Buffer<Id> sample(const Engine& engine, const Text& text, const Request& request, u64 seed,
                  double strength);

// Up to `count` segmentations of the whole text, the best first. `count` is at least 1.
std::vector<Segmentation> best_segmentations(const Engine& engine, const Text& text,
                                             const Request& request, size_t count);

}  // namespace toksmith
