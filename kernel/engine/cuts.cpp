#include "engine/cuts.h"

namespace toksmith {
namespace {

class Prover {
 public:
  explicit Prover(const Pipeline& pipeline)
      : pipeline_(pipeline),
        reach_(8 + std::max(pipeline.raw_tokens.longest(), pipeline.normalized_tokens.longest())) {}

  // How many bytes on each side of a cut the proof reads. NFC can shrink a text to a third.
  size_t margin() const { return 4 * reach_; }

  bool is_safe(Bytes text, size_t at) {
    if (is_continuation(text[at]) || !words_part(text, at)) return false;
    if (pipeline_.raw_tokens.touches(text, {at, at})) return false;
    if (!pipeline_.nfc) return !pipeline_.normalized_tokens.touches(text, {at, at});
    return is_safe_after_nfc(text, at);
  }

 private:
  // The left part never ends in whitespace, so no added token can swallow text across the cut.
  bool words_part(Bytes text, size_t at) const {
    const char32_t left = character_before(text, at).code, right = character_at(text, at).code;
    if (pipeline_.adds_prefix_space && right != ' ') return false;  // the right part would get one
    if (pipeline_.rule.family != Family::kNone) return pipeline_.rule.can_cut(left, right);
    return !(pipeline_.traits[left] & kWhitespace);
  }

  // NFC starts afresh at a stable character. So the text between two such, on each side of a third,
  // is normalized here as it would be in the whole, and the proof is made again on the result.
  bool is_safe_after_nfc(Bytes text, size_t at) {
    const auto is_fresh_start = [&](size_t i) {
      return !is_continuation(text[i]) && pipeline_.nfc->is_stable(character_at(text, i).code);
    };
    if (!is_fresh_start(at)) return false;
    Range near{at - margin() + 4, at + margin() - 4};
    while (!is_fresh_start(near.start)) ++near.start;
    while (!is_fresh_start(near.end)) --near.end;

    normal_.clear();
    normal_.append(pipeline_.nfc->normalize(slice(text, {near.start, at}), scratch_));
    const size_t cut = normal_.size();
    normal_.append(pipeline_.nfc->normalize(slice(text, {at, near.end}), scratch_));
    if (cut < reach_ || normal_.size() - cut < reach_) return false;

    // A token that is taken out first changes what is left to compose.
    const bool changed = !std::ranges::equal(normal_, slice(text, near));
    if (changed && pipeline_.raw_tokens.touches(text, near)) return false;
    return words_part(normal_, cut) && !pipeline_.normalized_tokens.touches(normal_, {cut, cut});
  }

  const Pipeline& pipeline_;
  const size_t reach_;  // of an added token, and of the characters beside it
  Buffer<u8> normal_, scratch_;
};

}  // namespace

size_t next_safe_cut(const Pipeline& pipeline, const Text& text, size_t from, const Poll& poll) {
  const bool splits = pipeline.rule.family != Family::kNone || pipeline.model.never_joins();
  if (pipeline.splitter || !splits) return text.size();

  Prover prover(pipeline);
  // A token that reaches into the margin can start this much further out again.
  const size_t edge = 2 * prover.margin(), step = 4 * edge;
  Buffer<u8> scratch;
  for (; from + 2 * edge < text.size(); from += step) {
    const Text window = text.slice({from, std::min(from + step + 2 * edge, text.size())});
    const Bytes utf8 = window.utf8(scratch);
    for (size_t at = edge; at + edge < utf8.size(); ++at) {
      if (prover.is_safe(utf8, at)) return from + window.position_of(at);
    }
    poll();
  }
  return text.size();
}

}  // namespace toksmith
