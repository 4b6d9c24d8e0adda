// Caching for Unigram, where a segment's tokens can depend on what came before it.
//
// Viterbi's algorithm keeps a running sum of scores: tokenizers a double for each word, and
// SentencePiece one float for a whole text. The larger the sum is, the more it rounds, and rounding
// decides between paths that tie or nearly tie. Nothing else crosses a seam, except that unknown
// characters fuse.
//
// So a segment's draft is its best path from a sum of zero, with a limit on the sum below which no
// rounding can overturn that path's margin. Past its limit, a segment is searched again, from the
// sum as it then stands.
#pragma once

#include "base/id_set.h"
#include "lookup/unigram.h"
#include "model/drafter.h"

namespace toksmith {

// `_engine/seams.py` says which tokenizers it serves.
class DraftingUnigram final : public Unigram, Drafter {
 public:
  // Marks a character's code among ids.
  static constexpr u32 kCharacter = 1 << 22;

  explicit DraftingUnigram(const Image& image);

  const Drafter* drafter() const override { return this; }

 private:
  class Settler;

  void draft(std::span<WordTask> tasks, Buffer<u32>& out, const Poll& poll) const override;
  void settle(std::span<const u32> drafts, Carry carry, const Segmenting& how,
              Buffer<Id>& out) const override;
  bool carries() const override { return carries_; }
  bool knows(Bytes character) const override;

  void draft(Bytes segment, const Lattices::Path& path, Buffer<u32>& out) const;
  u32 tag_in_text(Bytes segment, const Lattices::Path& path) const;
  u32 tag_in_word(Bytes segment, const Lattices::Path& path) const;

  // Whether it is a piece's id, and a token under any request and beside any other.
  bool is_plain(Id id) const {
    return id != kNoId && id != vocabulary_.unknown && !guarded_.contains(id);
  }

  const bool carries_;  // the text is one word; or else a word starts at each mark
  // For `Relabeled`: among the settled ids, tokens and unknown characters stay as in a draft.
  const bool leaves_marks_;
  const IdSet guarded_;      // the pieces that a request may ban
  std::vector<u32> leaves_;  // by id, where each piece ends in the trie; only if the sum carries
};

}  // namespace toksmith
