#include "model/vocabulary.h"

namespace toksmith {

Vocabulary::Tables Vocabulary::compile(std::span<const Bytes> tokens) {
  Tables tables;
  for (const Bytes token : tokens) {
    ShortBytes slot = ShortBytes::of(token);
    if (token.size() > ShortBytes::kMaxSize || (token.empty() && token.data())) {
      slot = {tables.long_tokens.size(), kShortBytesMasks[16].size | token.size()};
      tables.long_tokens.insert(tables.long_tokens.end(), token.begin(), token.end());
    }
    tables.slots.push_back(slot);
  }
  return tables;
}

Vocabulary::Vocabulary(const Image& image)
    : slots_(image.table<ShortBytes>("vocabulary.slots")),
      long_tokens_(image.table<u8>("vocabulary.long_tokens")),
      special_(image.table<u8>("vocabulary.special")) {}

// A short token costs one store of its whole slot, most of which the next token overwrites.
size_t Vocabulary::decode(std::span<const Id> ids, bool skip_special, Buffer<u8>& out) const {
  constexpr size_t kRun = 1024, kRoom = kRun * sizeof(ShortBytes);
  const std::span<const ShortBytes> slots = slots_;
  for (size_t i = 0; i < ids.size();) {
    u8* end = out.room_for(kRoom);
    for (const size_t last = std::min(i + kRun, ids.size()); i < last; ++i) {
      const Id id = ids[i];
      if (id >= slots.size() || slots[id].size() == 0) [[unlikely]]
        return i;
      if (skip_special && is_special(id)) continue;
      const ShortBytes slot = slots[id];
      if (slot.size() <= ShortBytes::kMaxSize) [[likely]] {
        store(end, slot);
        end += slot.size();
      } else {
        out.end_at(end);
        out.append((*this)[id]);
        end = out.room_for(kRoom);
      }
    }
    out.end_at(end);
  }
  return ids.size();
}

}  // namespace toksmith
