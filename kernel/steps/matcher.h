// Finds a pattern's matches, for the steps that cut or replace at them.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/buffer.h"
#include "base/image.h"

namespace toksmith {

// Appends the matches of a pattern, given by its source and dialect, that the kernel can't run.
using RegexSearch =
    std::function<void(Bytes source, Bytes dialect, Bytes text, Buffer<Range>& out)>;

// What a pattern that is a plain set of characters says of one boundary.
struct Sides {
  bool left_matches, right_matches;
  bool single;  // each character is a match of its own, rather than part of a run
};

class Matcher {
 public:
  virtual ~Matcher() = default;

  // Appends the matches, in order. Only a regular expression's can be empty.
  virtual void find(Bytes text, Buffer<Range>& out) const = 0;

  // Nothing, unless whether a character is matched depends on it alone.
  virtual std::optional<Sides> sides(Bytes /*text*/, size_t /*at*/) const { return std::nullopt; }
};

std::unique_ptr<Matcher> make_matcher(const Image& image, const RegexSearch& search);

}  // namespace toksmith
