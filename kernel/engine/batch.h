// Encodes many texts, or one large one, on several threads.
#pragma once

#include "engine/engine.h"

namespace toksmith {

// Text `i` has the ids from `bounds[i]` up to `bounds[i + 1]`.
struct Batch {
  Buffer<Id> ids;
  Buffer<std::int64_t> bounds;
};

enum class Keep { kIds, kCounts };

// Less text than this is not worth a thread of its own.
inline constexpr size_t kSmallestShare = 64 << 10;

Batch encode_batch(const Engine& engine, std::span<const Text> texts, const Request& request,
                   Keep keep);

}  // namespace toksmith
