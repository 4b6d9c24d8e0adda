// Finds added tokens in a text, by the rules of Hugging Face's tokenizers.
#pragma once

#include <algorithm>
#include <optional>

#include "base/poll.h"
#include "base/trie.h"
#include "simd/backend.h"
#include "text/traits.h"

namespace toksmith {

// The special tokens that a text may name.
struct Allowed {
  bool all = false;
  std::span<const Id> ids = {};  // sorted

  bool none() const { return !all && ids.empty(); }
  bool contains(Id id) const { return all || std::ranges::binary_search(ids, id); }
};

class AddedTokens {
 public:
  struct Match {
    Range range;  // with the whitespace that the token swallows
    Id id;
  };

  // Matches are leftmost and longest. One that is refused, as special or as part of a word, is
  // passed over whole, with no shorter match tried. But if some special tokens are allowed, one
  // that isn't hides none of them, as in tiktoken.
  class Search {
   public:
    Search(const AddedTokens& tokens, Bytes text, const Allowed& allowed)
        : tokens_(tokens),
          text_(text),
          allowed_(allowed),
          at_(tokens.all_special_ && allowed.none() ? text.size() : 0) {}

    std::optional<Match> next(const Poll& poll);

   private:
    bool is_inside_word(Range range) const;

    const AddedTokens& tokens_;
    const Bytes text_;
    const Allowed& allowed_;
    size_t at_;
    u8 tries_ = 0;  // counts to the next poll
    size_t last_end_ = 0;
    size_t whitespace_end_ = 0;  // remembered, so that no run is walked twice
  };

  explicit AddedTokens(const Image& image);

  size_t longest() const { return longest_; }

  // Whether any token's text, accepted or not, overlaps `range` or meets one of its ends.
  bool touches(Bytes text, Range range) const;

 private:
  enum Flag : u32 { kSpecial = 1, kSingleWord = 2, kLeftStrip = 4, kRightStrip = 8 };

  struct Token {
    Id id;
    u32 flags;
  };

  Trie trie_;  // of indexes into `tokens_`
  std::span<const Token> tokens_;
  Openings openings_;
  Traits traits_;
  size_t longest_;
  bool all_special_;
};

}  // namespace toksmith
