// The steps before the model, reduced to five kinds. Each takes a stretch of text, and hands on
// one or more to the next.
#pragma once

#include <variant>
#include <vector>

#include "patterns/patterns.h"
#include "steps/added_tokens.h"
#include "steps/cutter.h"
#include "steps/scan_rule.h"
#include "text/rewriter.h"

namespace toksmith {

struct Rewriting {
  std::unique_ptr<Rewriter> rewriter;
  bool is_prefix = false;
  bool only_at_start = false;  // of the original text
};

struct Cutting {
  std::unique_ptr<Cutter> cutter;
};

using Stage = std::variant<AddedTokens, Rewriting, Cutting, ScanRule, Patterns>;

std::vector<Stage> make_stages(const Image& image);

}  // namespace toksmith
