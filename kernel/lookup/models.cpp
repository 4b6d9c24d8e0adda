// The greedy models, which never reconsider a piece.
#include <string_view>

#include "lookup/unigram_drafts.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

Trie::Match longest_allowed(const Trie& trie, Bytes text, Writer& out) {
  out.tick();
  Trie::Match longest;
  trie.prefixes(text, [&](Trie::Match match) {
    if (out.how.allows(match.value)) longest = match;
  });
  return longest;
}

// Also the model of characters, whose trie has no longer pieces but the user's.
class LongestMatch final : public LookupModel {
 public:
  explicit LongestMatch(const Image& image)
      : LookupModel(image), never_joins_(image.setting("never_joins")) {}

  bool never_joins() const override { return never_joins_; }

 private:
  void cut(Bytes word, Writer& out) const override {
    for (size_t start = 0, end; start < word.size(); start = end) {
      const auto [id, size] = longest_allowed(vocabulary_.pieces, word.subspan(start), out);
      end = start + (id == kNoId ? character_at(word, start).size : size);
      out.add(id, {start, end});
    }
  }

  const bool never_joins_;
};

class WordPiece final : public LookupModel {
 public:
  explicit WordPiece(const Image& image)
      : LookupModel(image),
        continuations_(image.table<Trie::Node>("continuations")),
        max_characters_(image.setting("max_characters")) {}

 private:
  void cut(Bytes word, Writer& out) const override {
    if (!is_too_long(word) && spell(word, out)) return;
    out.clear_word();
    out.add(kNoId, {0, word.size()});
  }

  bool is_too_long(Bytes word) const {
    return word.size() > max_characters_ && length_of(word) > max_characters_;
  }

  bool spell(Bytes word, Writer& out) const {
    for (size_t at = 0; at < word.size();) {
      const Trie& trie = at == 0 ? vocabulary_.pieces : continuations_;
      const auto [id, size] = longest_allowed(trie, word.subspan(at), out);
      if (id == kNoId) return false;
      out.add(id, {at, at + size});
      at += size;
    }
    return true;
  }

  const Trie continuations_;  // the pieces that have the prefix, without it
  const size_t max_characters_;
};

class WholeWords final : public LookupModel {
 public:
  explicit WholeWords(const Image& image)
      : LookupModel(image), cuts_at_marks_(image.setting("cuts_at_marks")) {}

 private:
  void cut(Bytes word, Writer& out) const override {
    for (size_t start = 0, end; start < word.size(); start = end) {
      out.tick();
      end = cuts_at_marks_ ? next_mark(word, start + 1) : word.size();
      const Id id = vocabulary_.pieces.find(slice(word, {start, end}));
      out.add(id != kNoId && out.how.allows(id) ? id : kNoId, {start, end});
    }
  }

  // The mark is U+2581, SentencePiece's space.
  static size_t next_mark(Bytes word, size_t from) {
    return std::min(as_chars(word).find("\xE2\x96\x81", from), word.size());
  }

  const bool cuts_at_marks_;
};

}  // namespace

std::unique_ptr<Model> make_lookup_model(const Image& image) {
  if (image.kind() == "longest_match") return std::make_unique<LongestMatch>(image);
  if (image.kind() == "word_piece") return std::make_unique<WordPiece>(image);
  if (image.kind() == "whole_words") return std::make_unique<WholeWords>(image);
  if (image.kind() == "unigram") return std::make_unique<Unigram>(image);
  if (image.kind() == "drafting_unigram") return std::make_unique<DraftingUnigram>(image);
  return nullptr;
}

}  // namespace toksmith
