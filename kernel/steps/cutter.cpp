#include "steps/cutter.h"

#include "text/code_table.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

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

  Verdict between(char32_t left, char32_t right) const override {
    const u8 before = groups_[left], after = groups_[right];
    return before != after && before != kAny && after != kAny ? Verdict::kSafe : Verdict::kUnsafe;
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

std::unique_ptr<Cutter> make_cutter(const Image& image) {
  if (image.kind() == "by_group") return std::make_unique<ByGroup>(image);
  if (image.kind() == "by_length") return std::make_unique<ByLength>(image);
  return nullptr;
}

}  // namespace toksmith
