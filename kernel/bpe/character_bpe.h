// What the BPE models over characters share. They merge alike, and differ in which symbols a word
// starts as, and in which tokens the merged symbols give. A piece's symbol is its id.
#pragma once

#include "base/trie.h"
#include "bpe/segment_merger.h"

namespace toksmith {

class CharacterBpe : public Model {
 public:
  void segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const final;
  void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const final;

 protected:
  // Takes one word's tokens. Their ranges are kept only if they are wanted.
  class Output {
   public:
    explicit Output(Buffer<Id>& ids) : ids_(&ids) {}
    explicit Output(std::vector<Piece>& pieces) : pieces_(&pieces) {}

    void add(Id id, Range range) {
      ids_ ? ids_->push_back(id) : pieces_->push_back({id, range});
      last_ = id;
    }

    // The same, but a token just before with this id grows instead.
    void fuse(Id id, Range range) {
      if (id != last_) return add(id, range);
      if (pieces_) pieces_->back().range.end = range.end;
    }

   private:
    Buffer<Id>* ids_ = nullptr;
    std::vector<Piece>* pieces_ = nullptr;
    Id last_ = kNoId;
  };

  explicit CharacterBpe(const Image& image)
      : joins_(image.within("joins")),
        symbol_seams_(image.within("symbol_seams")),
        unknown_(image.setting("unknown")),
        byte_ids_(image.table<Id>("byte_ids")) {}

  // Banned pieces are absent here, even if the word would only have passed through them.
  virtual void tokenize(Bytes word, SegmentMerger& merger, Output& out) const = 0;

  // If each character is a piece, and the word's tokens start as what those merge into, writes them
  // and returns their number. Otherwise, or if there are over `kShortWord`, returns 0.
  virtual size_t spell_plainly(Bytes word, Symbol* out) const = 0;

  // Whether a plain word that merges into these ids needs `tokenize` after all.
  virtual bool must_split(std::span<const Id>) const { return false; }

  const JoinTable joins_;
  const SymbolSeams symbol_seams_;
  const Id unknown_;  // or kNoId

  // The id of "<0x00>" and so on, or kNoId. A byte forges nothing, so these are never banned.
  const std::span<const Id> byte_ids_;
};

}  // namespace toksmith
