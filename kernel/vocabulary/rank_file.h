// Reads one of tiktoken's rank files, if it is written just as tiktoken writes them.
#pragma once

#include <optional>

#include "base/piece_list.h"

namespace toksmith {

// Each line must be a piece in base64, a space, a higher rank than the last, and a line feed. For
// any other file it gives nothing, and the reader in Python takes over.
std::optional<PieceList> read_rank_file(Bytes file, Id max_id);

}  // namespace toksmith
