// Finds added tokens in a text, by the rules of Hugging Face's tokenizers.
#pragma once

#include <algorithm>
#include <optional>

#include "simd/backend.h"
#include "text/code_table.h"

namespace toksmith {

// The special tokens that a text may name.
struct Allowed {
  bool all = false;
  std::span<const Id> ids = {};  // sorted

  bool none() const { return !all && ids.empty(); }
  bool contains(Id id) const { return all || std::ranges::binary_search(ids, id); }
};

// Bits of the image's "traits" table.
enum Trait : u8 { kWhitespace = 1, kWordCharacter = 2 };

class AddedTokens {
 public:
  struct Match {
    Range range;  // with the whitespace that the token swallows
    Id id;
  };

  // Matches are leftmost and longest. One that is refused, as special or as part of a word, is
  // passed over whole, with no shorter match tried.
  class Search {
   public:
    Search(const AddedTokens& tokens, Bytes text, const Allowed& allowed);
    std::optional<Match> next();

   private:
    bool is_inside_word(Range range) const;
    size_t whitespace_start(size_t at) const;
    size_t whitespace_end(size_t at);

    const AddedTokens& tokens_;
    const Bytes text_;
    const Allowed& allowed_;
    size_t at_;
    size_t last_end_ = 0;
    size_t whitespace_end_ = 0;  // remembered, so that no run is walked twice
  };

  AddedTokens(const Image& image, const std::string& name);

  size_t longest() const { return longest_; }

  // Whether any token's text, accepted or not, overlaps `range` or meets one of its ends.
  bool touches(Bytes text, Range range) const;

 private:
  enum Flag : u32 { kSpecial = 1, kSingleWord = 2, kLeftStrip = 4, kRightStrip = 8 };

  // A trie, whose root is node 0. A node's children lie side by side, as do their labels.
  struct Node {
    u32 first_child, children;
    Id id;  // of the token that ends here, or kNoId
    u32 flags;
  };
  struct Found {
    const Node* node;  // null if nothing was
    size_t end;
  };

  Found longest_at(Bytes text, size_t start) const;

  std::span<const Node> nodes_;
  Bytes labels_;
  Openings openings_;
  CodeTable traits_;
  size_t longest_;
  bool all_special_;
};

}  // namespace toksmith
