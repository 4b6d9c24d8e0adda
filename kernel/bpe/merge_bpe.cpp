#include "bpe/merge_bpe.h"

#include "bpe/window_merge.h"
#include "text/utf8.h"

namespace toksmith {

MergeBpe::MergeBpe(const Image& image)
    : CharacterBpe(image),
      characters_{{Trie(image.table<Trie::Node>("first")), Trie(image.table<Trie::Node>("only"))},
                  {Trie(image.table<Trie::Node>("inner")), Trie(image.table<Trie::Node>("last"))}},
      whole_words_(image.table<Trie::Node>("whole_words")),
      prefix_(image.table<u8>("prefix")),
      suffix_(image.table<u8>("suffix")),
      fuses_unknown_(image.setting("fuses_unknown")) {}

void MergeBpe::tokenize(Bytes word, SegmentMerger& merger, Output& out) const {
  const Segmenting& how = merger.how();
  const Id whole = has_dropout(how) ? kNoId : whole_words_.find(word);
  if (whole != kNoId && how.allows(whole)) return out.add(whole, {0, word.size()});

  // An unknown waits for the next piece or unknown, so bytes overtake it, as they do in tokenizers.
  // They then start where it does, which keeps the ranges in order.
  Range waiting{0, 0};
  const auto emit = [&](Symbol symbol, Range range) { out.add(symbol, range); };
  const auto add_unknown = [&] {
    if (waiting.size() > 0) merger.add(unknown_, std::exchange(waiting, {0, 0}), emit);
  };
  const auto add_byte = [&](u8 byte, Range range) {
    merger.add(byte_ids_[byte], {waiting.size() > 0 ? waiting.start : range.start, range.end},
               emit);
  };

  for (Range range{0, 0}; range.end < word.size();) {
    merger.tick();
    range = {range.end, range.end + character_at(word, range.end).size};
    const Bytes character = slice(word, range);
    const bool continues = range.start > 0, ends = range.end == word.size();
    const Id id = characters_[continues][ends].find(character);
    if (id != kNoId && how.allows(id)) [[likely]] {
      add_unknown();
      merger.add(id, range, emit);
      continue;
    }
    const Bytes prefix = continues ? prefix_ : Bytes(), suffix = ends ? suffix_ : Bytes();
    if (has_bytes(character) && has_bytes(prefix) && has_bytes(suffix)) {
      for (const u8 byte : prefix) add_byte(byte, {range.start, range.start + 1});
      for (size_t at = range.start; at < range.end; ++at) add_byte(word[at], {at, at + 1});
      for (const u8 byte : suffix) add_byte(byte, {range.end - 1, range.end});
    } else if (unknown_ != kNoId) {
      if (!fuses_unknown_) add_unknown();
      waiting = {waiting.size() > 0 ? waiting.start : range.start, range.end};
    }
  }
  add_unknown();
  merger.finish(emit);
}

size_t MergeBpe::spell_plainly(Bytes word, Symbol* out) const {
  if (whole_words_.find(word) != kNoId) return 0;
  size_t count = 0;
  for (size_t at = 0, end; at < word.size(); at = end) {
    end = at + character_at(word, at).size;
    const Id id = characters_[at > 0][end == word.size()].find(slice(word, {at, end}));
    if (id == kNoId || count == kShortWord) return 0;
    out[count++] = id;
  }
  return count;
}

bool MergeBpe::has_bytes(Bytes text) const {
  return std::ranges::none_of(text, [&](u8 byte) { return byte_ids_[byte] == kNoId; });
}

}  // namespace toksmith
