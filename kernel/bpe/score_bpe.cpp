#include "bpe/score_bpe.h"

#include "bpe/window_merge.h"
#include "text/utf8.h"

namespace toksmith {

ScoreBpe::ScoreBpe(const Image& image)
    : CharacterBpe(image),
      characters_(image.table<Trie::Node>("characters")),
      user_defined_(image.table<Trie::Node>("user_defined")),
      unused_(image.table<u8>("unused")),
      id_count_(image.setting("id_count")),
      other_character_(image.setting("other_character")) {}

void ScoreBpe::tokenize(Bytes word, SegmentMerger& merger, Output& out) const {
  merge(word, {0, word.size()}, merger,
        [&](Symbol symbol, Range range) { give(word, {symbol, range}, merger.how(), 0, out); });
}

template <class Emit>
void ScoreBpe::merge(Bytes word, Range range, SegmentMerger& merger, Emit emit) const {
  for (size_t at = range.start; at < range.end;) {
    merger.tick();
    const auto [symbol, size] = symbol_at(slice(word, {at, range.end}), merger.how());
    merger.add(symbol, {at, at + size}, emit);
    at += size;
  }
  merger.finish(emit);
}

// The longest user-defined piece that starts the text, or else its first character.
TOKSMITH_INLINE Trie::Match ScoreBpe::symbol_at(Bytes text, const Segmenting& how) const {
  Trie::Match longest;
  size_t matches = 0;
  user_defined_.prefixes(text, [&](Trie::Match match) {
    if (how.allows(match.value) && ++matches <= kMostMatches) longest = match;
  });
  if (matches > 0) return longest;
  const size_t size = character_at(text, 0).size;
  return {std::min(characters_.find(text.first(size)), other_character_), size};
}

size_t ScoreBpe::spell_plainly(Bytes word, Symbol* out) const {
  const Poll never;
  const Segmenting how{never};
  size_t count = 0;
  for (size_t at = 0; at < word.size();) {
    const auto [symbol, size] = symbol_at(word.subspan(at), how);
    if (symbol >= id_count_ || count == kShortWord) return 0;
    out[count++] = symbol;
    at += size;
  }
  return count;
}

bool ScoreBpe::must_split(std::span<const Id> ids) const {
  return !unused_.empty() && std::ranges::any_of(ids, [&](Id id) { return unused_.contains(id); });
}

// sentencepiece splits an unused piece into the last pair that it saw spell it. But the merges
// inside a piece have the same order wherever it is, so that is the pair that merging it alone
// ends with.
void ScoreBpe::give(Bytes word, Piece piece, const Segmenting& how, size_t depth,
                    Output& out) const {
  if (piece.id >= id_count_ || !how.allows(piece.id)) return give_unknown(word, piece.range, out);
  if (!unused_.contains(piece.id) || depth > kDeepestSplit) return out.add(piece.id, piece.range);

  const Segmenting without{how.poll, [&](Id id) { return id == piece.id || !how.allows(id); }};
  SegmentMerger merger(joins_, symbol_seams_, without);
  merge(word, piece.range, merger,
        [&](Symbol symbol, Range range) { give(word, {symbol, range}, how, depth + 1, out); });
}

void ScoreBpe::give_unknown(Bytes word, Range range, Output& out) const {
  if (byte_ids_[0] != kNoId) {
    for (size_t at = range.start; at < range.end; ++at) out.add(byte_ids_[word[at]], {at, at + 1});
  } else if (unknown_ != kNoId) {
    out.fuse(unknown_, range);
  } else {
    throw BadArgument("the vocabulary has no piece for " +
                      name_of(character_at(word, range.start)) +
                      " and no unknown token; remove that character from the text");
  }
}

}  // namespace toksmith
