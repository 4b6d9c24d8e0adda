// A tokenizer's steps, in the order in which a text meets them. Nothing here ever changes.
#pragma once

#include <functional>
#include <optional>

#include "model/bpe.h"
#include "text/added_tokens.h"
#include "text/nfc.h"
#include "text/scan_rule.h"

namespace toksmith {

// Lists the words of a text, for patterns that the scanner doesn't know.
using Splitter = std::function<std::vector<Range>(Bytes text)>;

enum class Trim : u32 { kNone, kAll, kKeepPrefixSpace };

struct Pipeline {
  // The image's bytes must outlive the pipeline.
  Pipeline(const Image& image, Splitter general_splitter)
      : raw_tokens(image, "raw_tokens"),
        nfc(image.setting("nfc") ? std::optional<Nfc>(image) : std::nullopt),
        normalized_tokens(image, "normalized_tokens"),
        adds_prefix_space(image.setting("adds_prefix_space")),
        rule(image),
        splitter(std::move(general_splitter)),
        vocabulary(image),
        model(image, vocabulary),
        model_has_special(image.setting("model_has_special")),
        before(image.table<Id>("template.before")),
        after(image.table<Id>("template.after")),
        trim(Trim{image.setting("trim")}),
        traits(image, "traits") {}

  Pipeline(const Pipeline&) = delete;

  const AddedTokens raw_tokens;
  const std::optional<Nfc> nfc;
  const AddedTokens normalized_tokens;
  const bool adds_prefix_space;
  const ScanRule rule;  // with neither a rule nor a splitter, a stretch of text is one word
  const Splitter splitter;
  const Vocabulary vocabulary;
  const Bpe model;
  const bool model_has_special;  // merging alone can yield a special token's id
  const std::span<const Id> before, after;
  const Trim trim;
  const CodeTable traits;
};

// What a caller chooses.
struct Request {
  bool add_special = true;
  Allowed allowed = {};
  size_t threads = 0;  // 0 for as many as there are processors
  Poll poll = [] {};
};

}  // namespace toksmith
