#include "steps/stage.h"

#include "steps/edits.h"

namespace toksmith {
namespace {

Stage make_stage(const Image& image) {
  if (image.kind() == "added_tokens") return AddedTokens(image);
  if (image.kind() == "scan") return ScanRule(image);
  if (image.kind() == "patterns") return Patterns(image);
  if (auto cutter = make_cutter(image)) return Cutting{std::move(cutter)};
  if (auto normalizer = make_normalizer(image)) return Rewriting{std::move(normalizer)};
  if (auto edit = make_edit(image)) {
    const bool is_prefix = image.kind() == "prefix";
    return Rewriting{std::move(edit), is_prefix, is_prefix && image.setting("only_at_start")};
  }
  throw BadTables("no step is called " + std::string(image.kind()));
}

}  // namespace

std::vector<Stage> make_stages(const Image& image) {
  std::vector<Stage> stages;
  for (u32 i = 0; i < image.setting("count"); ++i)
    stages.push_back(make_stage(image.within(std::to_string(i))));
  return stages;
}

}  // namespace toksmith
