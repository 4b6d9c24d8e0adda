// BPE's merge loop for a short word that has no others to wait for memory with, as in a short call.
//
// It follows the plain rule. Two neighbours in a word have a rank exactly if their bytes are a
// piece that merging makes, for the reason that opens `bpe_compiler.cpp`. So all that the word can
// ask is known from the start: every stretch of it is looked up, all at once, before the first
// merge. The answers are guesses, and those that were acted on are checked at the end.
#pragma once

#include "base/piece_table.h"
#include "bpe/pair_table.h"
#include "bpe/word_table.h"

namespace toksmith {

// Does the task, which must have its key. Returns false if the word is long or a guess was wrong.
bool merge_alone(WordTask& task, const PairTable& pairs, const WordTable& words,
                 const PieceTable& pieces, Buffer<Id>& out);

}  // namespace toksmith
