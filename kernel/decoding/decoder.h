// Turns ids back into bytes.
#pragma once

#include "base/id_set.h"
#include "base/piece_table.h"

namespace toksmith {

class Decoder {
 public:
  explicit Decoder(const Image& image)
      : tokens_(image.within("tokens")), special_(image.table<u8>("special")) {}

  const PieceTable& tokens() const { return tokens_; }

  // Appends the bytes of the ids, up to the first that is unknown. Returns how many it took.
  size_t decode(std::span<const Id> ids, bool skip_special, Buffer<u8>& out) const {
    if (!skip_special) return tokens_.join(ids, out);
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!tokens_.contains(ids[i])) return i;
      if (!special_.contains(ids[i])) out.append(tokens_[ids[i]]);
    }
    return ids.size();
  }

 private:
  PieceTable tokens_;
  IdSet special_;
};

}  // namespace toksmith
