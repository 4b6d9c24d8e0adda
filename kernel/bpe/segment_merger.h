// Merges a word of any length as its symbols arrive. The result is the plain rule's, but only the
// segment since the last seam is held, so a whole book can be one word.
//
// Dropout takes each segment for a word. Among all the pairs of a book some would always be left,
// and it would do no more than reorder the merges.
#pragma once

#include "bpe/join_table.h"
#include "bpe/symbol_seams.h"

namespace toksmith {

class SegmentMerger {
 public:
  SegmentMerger(const JoinTable& joins, const SymbolSeams& seams, const Segmenting& how)
      : joins_(joins), symbol_seams_(seams), how_(how) {}

  const Segmenting& how() const { return how_; }

  // `range` is the symbol's part of the word. `emit(symbol, range)` takes each merged one in order.
  template <class Emit>
  TOKSMITH_INLINE void add(Symbol symbol, Range range, Emit emit) {
    if (symbols_.size() > 0 && symbol_seams_.is_seam(symbols_.end()[-1], symbol)) finish(emit);
    symbols_.push_back(symbol);
    places_.push_back({static_cast<u32>(range.start), static_cast<u32>(range.end)});
  }

  template <class Emit>
  void finish(Emit emit) {
    merge();
    const Place* place = places_.data();
    for (const Part part : parts_) {
      emit(part.symbol, Range{place->start, place[part.size - 1].end});
      place += part.size;
      tick();
    }
    symbols_.clear();
    places_.clear();
  }

  // To be called for each small step of work.
  void tick() {
    if (++ticks_ % 4096 == 0) how_.poll();
  }

 private:
  struct Place {
    u32 start, end;  // a word is under 4 GB
  };

  void merge();
  void merge_plainly(std::span<const Symbol> symbols, Buffer<Part>& out);
  void merge_short(std::span<const Symbol> symbols, Buffer<Part>& out) const;

  const JoinTable& joins_;
  const SymbolSeams& symbol_seams_;
  const Segmenting& how_;
  Buffer<Symbol> symbols_;
  Buffer<Place> places_;
  Buffer<Part> parts_;
  HeapMerger heap_;
  u32 ticks_ = 0;
};

}  // namespace toksmith
