#include "engine/word_encoder.h"

namespace toksmith {

void WordEncoder::encode(Bytes word, const Request& request, Buffer<Id>& out) {
  u8 padded[16] = {};
  std::copy_n(word.begin(), std::min(word.size(), sizeof padded), padded);
  cache_.make_room();
  encode_slowly(ShortBytes::read(padded, word.size()), word, request, out);
}

// Two counted loops: the first asks memory for each word's entry, which has arrived by the time
// the second compares it. A hit stores all of the entry's ids and its count, used or not.
void WordEncoder::encode(const Words& words, const Request& request, Buffer<Id>& out) {
  constexpr size_t kGroup = 256, kRoom = 4 * kGroup;
  ShortBytes keys[kGroup];
  const WordCache::Entry* homes[kGroup];
  const u8* const text = words.text.data();
  for (size_t first = 0; first < words.size(); first += kGroup) {
    cache_.make_room();
    const WordCache::Table table = cache_.table();
    const u32* const bounds = &words.bounds[first];
    const size_t count = std::min(kGroup, words.size() - first);
    for (size_t i = 0; i < count; ++i) {
      keys[i] = ShortBytes::read(text + bounds[i], bounds[i + 1] - bounds[i]);
      prefetch(homes[i] = table.home(keys[i]));
    }
    Id* end = out.room_for(kRoom);
    for (size_t i = 0; i < count; ++i) {
      const WordCache::Entry& entry = *homes[i];
      if (entry.key == keys[i]) [[likely]] {
        const u32 ids = entry.count;
        std::memcpy(end, entry.ids, 4 * sizeof(Id));
        end += ids;
      } else {
        out.end_at(end);
        encode_slowly(keys[i], words[first + i], request, out);
        end = out.room_for(kRoom);
      }
    }
    out.end_at(end);
  }
}

TOKSMITH_NOINLINE void WordEncoder::encode_slowly(ShortBytes key, Bytes word,
                                                  const Request& request, Buffer<Id>& out) {
  if (cache_.find(key, word, out)) return;
  const size_t first = out.size();
  pipeline_.model.encode(word, out, request.poll);
  const std::span<const Id> ids(out.begin() + first, out.end());

  // A word that merges into a special token has ids that depend on the request, so it is not kept.
  const auto is_special = [&](Id id) { return pipeline_.vocabulary.is_special(id); };
  if (!pipeline_.model_has_special || std::ranges::none_of(ids, is_special)) {
    return cache_.insert(key, word, ids);
  }
  const auto is_banned = [&](Id id) { return is_special(id) && !request.allowed.contains(id); };
  if (std::ranges::any_of(ids, is_banned)) {
    out.truncate(first);
    pipeline_.model.encode_without(word, is_banned, out, request.poll);
  }
}

}  // namespace toksmith
