// Reads the bulk of a tokenizer.json, which is its model's "vocab" and "merges", in one pass.
//
// It takes only what is plainly right, and has no errors of its own. In any doubt it gives nothing,
// and the reader in Python then parses the whole file and says what is wrong with it.
#pragma once

#include <optional>
#include <vector>

#include "base/piece_list.h"

namespace toksmith {

struct JsonVocabulary {
  // The file with those two values emptied. Nothing in it has been checked.
  std::vector<u8> rest;
  PieceList pieces;
  // If "vocab" is a list, as Unigram's is. They are rounded as `scores.py` rounds them.
  std::vector<double> scores;
  // The left and the right id of each.
  Buffer<Id> merges;
};

std::optional<JsonVocabulary> read_json_vocabulary(Bytes file, Id max_id);

}  // namespace toksmith
