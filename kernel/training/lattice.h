// Every way to cut a corpus's words into candidate pieces, for training a Unigram model.
//
// The pieces that start at a place are prefixes of one another. So a place names only its longest,
// and each piece its longest prefix, and no text is searched again once the lattice is built.
#pragma once

#include <string>

#include "training/suffix_array.h"
#include "training/word_counts.h"

namespace toksmith {

class Lattice {
 public:
  // The further candidates to draw from the words. See `SuffixArray::frequent`.
  struct Seeding {
    size_t most, longest;
    u64 least_count;
  };

  // The `given` pieces, which are distinct, get the first ids. The single characters among them
  // are the alphabet, and any other character ends a word.
  Lattice(const WordCounts& words, std::span<const Bytes> given, Seeding seeding, size_t threads,
          const Poll& poll);

  size_t size() const { return pieces_.size(); }

  // How often each piece's text occurs.
  std::vector<double> occurrences() const;

  // How often each piece is used, if a word is cut in each way in proportion to the product of the
  // pieces' probabilities, which are from 2^-200 to 1. This is the E step.
  std::vector<double> expected_counts(std::span<const double> probabilities,
                                      const Poll& poll) const;

  // The best sum of scores for each piece's own text without that piece, or minus infinity.
  std::vector<double> alternatives(std::span<const double> scores, const Poll& poll) const;

  // Drops the pieces whose flag is 0, and numbers the rest anew. The alphabet must stay.
  void keep(std::span<const u8> flags);

  // The text of a piece that occurs.
  std::string text(Id piece) const;

 private:
  struct Piece {
    Id prefix = kNoId;
    u32 length = 0;  // in characters; 0 if it doesn't occur
    u32 place = 0;   // of one occurrence
  };
  class Flow;

  void link(std::span<const u32> places, std::span<const SuffixArray::Substring> pieces);

  size_t threads_;
  std::vector<char32_t> alphabet_;  // by letter
  Spellings words_;
  std::vector<Piece> pieces_;
  Buffer<Id> longest_;  // by place; kNoId at the end of a word
};

}  // namespace toksmith
