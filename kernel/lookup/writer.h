// Takes the pieces that a model finds, and deals with the text that has none.
#pragma once

#include "base/trie.h"
#include "model/model.h"

namespace toksmith {

// What `_engine/lookup.py` compiles for every model of this family.
struct Vocabulary {
  explicit Vocabulary(const Image& image)
      : pieces(image.table<Trie::Node>("pieces")),
        unknown(image.setting("unknown")),
        byte_ids(image.table<Id>("byte_ids")),
        fuses(image.setting("fuses")),
        whole_runs(image.setting("whole_runs")) {}

  const Trie pieces;
  const Id unknown;                    // or kNoId
  const std::span<const Id> byte_ids;  // empty, or for each byte an id or kNoId
  const bool fuses;                    // neighbouring unknowns are one run
  // As in tokenizers' Unigram: a run that spells a piece is that piece, and the token of each of
  // a run's bytes stands for all of the run.
  const bool whole_runs;
};

// Throws the error for text that has no piece, in a vocabulary with no unknown id.
[[noreturn]] void refuse_unknown(Bytes text);

class Writer {
 public:
  Writer(const Vocabulary& vocabulary, const Segmenting& how, Buffer<Id>& out)
      : how(how), vocabulary_(vocabulary), ids_(&out) {}
  Writer(const Vocabulary& vocabulary, const Segmenting& how, std::vector<Piece>& out)
      : how(how), vocabulary_(vocabulary), pieces_(&out) {}

  const Segmenting& how;

  void start_word(Bytes word) {
    word_ = word;
    first_ = ids_ ? ids_->size() : pieces_->size();
  }

  // The id is kNoId for text that has no piece.
  void add(Id id, Range range) {
    if (id == kNoId || id == vocabulary_.unknown) [[unlikely]]
      return add_unknown(range);
    end_run();
    put(id, range);
  }

  // Takes back all that was added for the word.
  void clear_word() {
    run_ = {};
    ids_ ? ids_->truncate(first_) : pieces_->resize(first_);
  }

  void end_word() { end_run(); }

  // To be called for each search of a trie.
  void tick() {
    if (++searches_ % 4096 == 0) how.poll();
  }

 private:
  void put(Id id, Range range) { ids_ ? ids_->push_back(id) : pieces_->push_back({id, range}); }
  void end_run() {
    if (run_.size() > 0) [[unlikely]]
      put_run(std::exchange(run_, {}));
  }
  void add_unknown(Range range);
  void put_run(Range run);
  void put_bytes(Range run);
  bool can_give(Id id) const { return id != kNoId && how.allows(id); }

  const Vocabulary& vocabulary_;
  Buffer<Id>* const ids_ = nullptr;
  std::vector<Piece>* const pieces_ = nullptr;
  Bytes word_;
  size_t first_ = 0;  // where the word's tokens start in the output
  Range run_ = {};    // unknown text that has no tokens yet
  u32 searches_ = 0;
};

}  // namespace toksmith
