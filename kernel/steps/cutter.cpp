#include "steps/cutter.h"

#include "text/code_table.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

// A text is a sequence of stretches: the matches, and the gaps between them that are not empty.
class AtMatches final : public Cutter {
 public:
  AtMatches(const Image& image, const RegexSearch& search)
      : matcher_(make_matcher(image.within("pattern"), search)),
        behavior_(Behavior{image.setting("behavior")}),
        invert_(image.setting("invert")) {}

  void cut(Bytes text, Buffer<Range>& words) const override {
    // The words are written after the matches, and then moved to the front.
    matcher_->find(text, words);
    const size_t matches = words.size();
    Range word{0, 0};
    std::optional<bool> last;
    const auto end_word = [&] {
      if (word.size() > 0 && !(behavior_ == kRemoved && *last)) words.push_back(word);
      word.start = word.end;
    };
    const auto stretch = [&](size_t end, bool is_match) {
      if (last && !joins(*last, is_match != invert_)) end_word();
      word.end = end;
      last = is_match != invert_;
    };
    for (size_t i = 0; i < matches; ++i) {
      const Range match = words[i];
      if (word.end < match.start) stretch(match.start, false);
      stretch(match.end, true);
    }
    if (word.end < text.size()) stretch(text.size(), false);
    end_word();
    std::shift_left(words.data(), words.data() + words.size(),
                    static_cast<std::ptrdiff_t>(matches));
    words.truncate(words.size() - matches);
  }

  bool parts_at(Bytes text, size_t at) const override {
    const std::optional<Sides> sides = matcher_->sides(text, at);
    if (!sides) return false;
    const bool left = sides->left_matches, right = sides->right_matches;
    return (left != right || (left && sides->single)) && !joins(left != invert_, right != invert_);
  }

 private:
  enum Behavior : u32 { kIsolated, kRemoved, kMergedWithPrevious, kMergedWithNext, kContiguous };

  // Whether two neighbouring stretches stay together, given whether each counts as a match.
  bool joins(bool left, bool right) const {
    if (behavior_ == kMergedWithPrevious) return right && !left;
    if (behavior_ == kMergedWithNext) return left && !right;
    return behavior_ == kContiguous && left == right;
  }

  std::unique_ptr<Matcher> matcher_;
  Behavior behavior_;
  bool invert_;
};

// A word is a run of characters of one group.
class ByGroup final : public Cutter {
 public:
  explicit ByGroup(const Image& image) : groups_(image, "groups") {}

  void cut(Bytes text, Buffer<Range>& words) const override {
    u8 current = kDropped;
    size_t start = 0;
    for (size_t at = 0; at < text.size();) {
      const Character character = character_at(text, at);
      const u8 group = groups_[character.code];
      if (group != current && group != kAny) {
        if (current != kDropped) words.push_back({start, at});
        current = group;
        start = at;
      }
      at += character.size;
    }
    if (current != kDropped) words.push_back({start, text.size()});
  }

  bool parts_at(Bytes text, size_t at) const override {
    const u8 left = groups_[character_before(text, at).code],
             right = groups_[character_at(text, at).code];
    return left != right && left != kAny && right != kAny;
  }

 private:
  // A character of any group goes with those before it, so at a text's start it is dropped.
  static constexpr u8 kDropped = 0, kAny = 255;

  CodeTable groups_;
};

class ByLength final : public Cutter {
 public:
  explicit ByLength(const Image& image) : length_(image.setting("length")) {}

  void cut(Bytes text, Buffer<Range>& words) const override {
    for (size_t at = 0; at < text.size();) {
      const size_t start = at;
      for (size_t i = 0; i < length_ && at < text.size(); ++i) at += character_at(text, at).size;
      words.push_back({start, at});
    }
  }

 private:
  size_t length_;  // not 0
};

}  // namespace

std::unique_ptr<Cutter> make_cutter(const Image& image, const RegexSearch& search) {
  if (image.kind() == "at_matches") return std::make_unique<AtMatches>(image, search);
  if (image.kind() == "by_group") return std::make_unique<ByGroup>(image);
  if (image.kind() == "by_length") return std::make_unique<ByLength>(image);
  return nullptr;
}

}  // namespace toksmith
