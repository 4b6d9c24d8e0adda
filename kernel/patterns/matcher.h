// Finds a pattern's matches. `_engine/patterns/tables.py` writes the tables.
#pragma once

#include <memory>

#include "base/image.h"
#include "base/poll.h"
#include "patterns/characters.h"

namespace toksmith {

class Matcher {
 public:
  virtual ~Matcher() = default;

  // Takes each of the text's words so far as a whole text, and writes the states.
  virtual void match(Characters& text, const Poll& poll) const = 0;

  // Whether it reads the characters' codes.
  virtual bool needs_codes() const { return false; }
};

std::unique_ptr<Matcher> make_automaton(const Image& image);
std::unique_ptr<Matcher> make_backtracker(const Image& image);

}  // namespace toksmith
