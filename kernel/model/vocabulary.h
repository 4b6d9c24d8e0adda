// The bytes that each id stands for, and decoding.
#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/image.h"
#include "model/short_bytes.h"

namespace toksmith {

class Vocabulary {
 public:
  // The tables for these tokens, which are indexed by id. An unused id has a null span.
  struct Tables {
    std::vector<ShortBytes> slots;
    std::vector<u8> long_tokens;
  };
  static Tables compile(std::span<const Bytes> tokens);

  explicit Vocabulary(const Image& image);

  size_t size() const { return slots_.size(); }
  bool contains(Id id) const { return id < slots_.size() && slots_[id].size() > 0; }
  bool is_special(Id id) const { return special_[id / 8] >> id % 8 & 1; }

  void prefetch(Id id) const { toksmith::prefetch(slots_.data() + id); }

  Bytes operator[](Id id) const {
    const ShortBytes& slot = slots_[id];
    if (slot.size() <= ShortBytes::kMaxSize)
      return {reinterpret_cast<const u8*>(&slot), slot.size()};
    return long_tokens_.subspan(slot.low, static_cast<u32>(slot.high));
  }

  // Appends the bytes of the ids, up to the first that is unknown. Returns how many it took.
  size_t decode(std::span<const Id> ids, bool skip_special, Buffer<u8>& out) const;

 private:
  // The slot of a long or an empty token holds its offset in `long_tokens_` and its size.
  std::span<const ShortBytes> slots_;
  Bytes long_tokens_;
  Bytes special_;  // a bit for each id
};

}  // namespace toksmith
