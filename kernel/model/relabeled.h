// A model that cuts a word as another model does, and gives the parts ids of its own.
#pragma once

#include "lookup/unigram_drafts.h"
#include "text/utf8.h"

namespace toksmith {

class Relabeled final : public Model, Drafter {
 public:
  explicit Relabeled(const Image& image)
      : cutter_(make_model(image.within("cutter"))),
        ids_(image.table<Id>("ids")),
        pieces_(image.table<Trie::Node>("pieces")),
        unknown_(static_cast<Id>(image.setting("unknown"))),
        drafter_(image.setting("drafts") ? cutter_->drafter() : nullptr) {}

  const Drafter* drafter() const override { return drafter_ ? this : nullptr; }

  void segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const override {
    const size_t first = out.size();
    cutter_->segment(word, {how.poll}, out);
    for (Piece& piece : std::span(out).subspan(first)) {
      const Id id = ids_[piece.id];
      piece.id = allowed(id != kNoId ? id : pieces_.find(slice(word, piece.range)), how);
    }
  }

 private:
  Id allowed(Id id, const Segmenting& how) const {
    return id != kNoId && how.allows(id) ? id : unknown_;
  }

  void draft(std::span<WordTask> tasks, Buffer<u32>& out, const Poll& poll) const override {
    drafter_->draft(tasks, out, poll);
  }
  bool carries() const override { return drafter_->carries(); }
  bool knows(Bytes character) const override { return drafter_->knows(character); }

  void settle(std::span<const u32> drafts, Carry carry, const Segmenting& how,
              Buffer<Id>& out) const override {
    constexpr u32 kCharacter = DraftingUnigram::kCharacter;
    size_t end = out.size();
    drafter_->settle(drafts, carry, {how.poll}, out);
    Buffer<u8> run;
    for (size_t at = end; at < out.size();) {
      if (const u32 number = out[at]; !(number & kCharacter)) {
        out[end++] = number & kToken ? number ^ kToken : allowed(ids_[number], how);
        ++at;
        continue;
      }
      for (run.clear(); at < out.size() && out[at] & kCharacter; ++at)
        run.end_at(write_utf8(out[at] ^ kCharacter, run.room_for(4)));
      out[end++] = allowed(pieces_.find(run), how);
    }
    out.truncate(end);
  }

  const std::unique_ptr<const Model> cutter_;
  const std::span<const Id> ids_;  // by the cutter's id; kNoId for its unknown one
  const Trie pieces_;              // for the text that the cutter doesn't know
  const Id unknown_;
  const Drafter* const drafter_;  // the cutter's, or null
};

}  // namespace toksmith
