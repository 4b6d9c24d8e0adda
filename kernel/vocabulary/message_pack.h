// A model's pieces, merges and scores in MessagePack, exactly as `spec/_canonical.py` has msgspec
// write their tuples: each an array, and every item in its shortest encoding.
#pragma once

#include "base/piece_list.h"

namespace toksmith {

Buffer<u8> pack_pieces(const PieceList& pieces);

// `ids` holds the left and the right id of each merge.
Buffer<u8> pack_merges(const PieceList& pieces, std::span<const Id> ids);

Buffer<u8> pack_scores(std::span<const double> scores);

}  // namespace toksmith
