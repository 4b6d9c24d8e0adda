#include "normalizers/charsmap_survey.h"

#include <algorithm>
#include <set>
#include <utility>

#include "normalizers/charsmap.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

constexpr size_t kLongestKey = 256;
constexpr size_t kMostSteps = 1 << 20;  // in search of telltales

class Surveyor {
 public:
  Surveyor(std::span<const u32> units, Bytes texts)
      : units_(units), texts_(texts), nodes_(units.size() + 256), siblings_(units.size()) {
    for (u32 unit = 0; unit < units.size(); ++unit) {
      const u32 label = label_of(unit);
      if (label > 0 && label < 256)
        siblings_[unit] = std::exchange(nodes_[unit ^ label].first, unit);
    }
  }

  CharsmapSurvey run() && {
    visit(node_after(0), 0);
    std::set<size_t> after_first;
    for_each_character(node_after(0), [&](u32 bytes, u32 unit) {
      if (ends_key(unit)) return flag(bytes);
      after_first.insert(node_after(unit));
    });
    for (const size_t node : after_first)
      for_each_character(node, [&](u32 bytes, u32) { flag(bytes); });
    return {std::move(pairs_), gave_up_ ? std::nullopt : std::optional(std::move(telltales_)),
            spaces()};
  }

 private:
  static constexpr u32 kNone = ~u32{0};

  struct Node {
    u32 first = kNone;  // of its children's units, which `siblings_` links
    u32 height = kNone;
  };

  u32 label_of(u32 unit) const { return units_[unit] & Charsmap::kLabel; }
  bool ends_key(u32 unit) const { return units_[unit] & Charsmap::kEndsKey; }
  size_t node_after(u32 unit) const { return unit ^ Charsmap::offset(units_[unit]); }
  u32 first_child(size_t node) const { return node < nodes_.size() ? nodes_[node].first : kNone; }

  // The length of the longest path from a node. Keys share their endings, so there can be far more
  // of them than nodes, and each node is visited once.
  u32 visit(size_t node, size_t depth) {
    const bool is_new = first_child(node) != kNone && nodes_[node].height == kNone;
    u32 height = first_child(node) == kNone || is_new ? 0 : nodes_[node].height;
    if (depth + height > kLongestKey)
      throw BadTables("it loops, or a rule matches over " + std::to_string(kLongestKey) + " bytes");
    if (!is_new) return height;
    for (u32 unit = first_child(node); unit != kNone; unit = siblings_[unit]) {
      const size_t child = node_after(unit);
      if (ends_key(unit)) check_value(child);
      height = std::max(height, visit(child, depth + 1) + 1);
      for (u32 next = first_child(child); next != kNone; next = siblings_[next])
        pairs_[label_of(unit) * 32 + label_of(next) / 8] |=
            static_cast<u8>(1 << label_of(next) % 8);
    }
    return nodes_[node].height = height;
  }

  std::vector<u8> spaces() const {
    std::vector<u8> found;
    for (u32 unit = first_child(node_after(0)); unit != kNone; unit = siblings_[unit]) {
      if (label_of(unit) >= 0x80 || !ends_key(unit)) continue;
      const Bytes text = texts_.subspan(units_[node_after(unit)] & Charsmap::kValue);
      if (as_chars(text).starts_with(std::string_view(" \0", 2)))
        found.push_back(static_cast<u8>(label_of(unit)));
    }
    return found;
  }

  void check_value(size_t leaf) const {
    const size_t start = leaf < units_.size() ? units_[leaf] & Charsmap::kValue : texts_.size();
    if (start >= texts_.size()) throw BadTables("a rule points outside it");
    if (is_continuation(texts_[start])) throw BadTables("a replacement starts inside a character");
  }

  // Calls `use(bytes, last unit)` for each character that leads on from a node.
  void for_each_character(size_t node, const auto& use, u32 start = 0, u32 size = 0) {
    for (u32 unit = first_child(node); unit != kNone && !gave_up_; unit = siblings_[unit]) {
      gave_up_ = ++steps_ > kMostSteps;
      const u8 label = static_cast<u8>(label_of(unit));
      if (is_continuation(label) != (size > 0)) continue;  // no text goes on like that
      const u32 bytes = start | u32{label} << 8 * size, lead = bytes & 0xFF;
      if (size == 0u + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)) {
        use(bytes, unit);
      } else if (ends_key(unit)) {
        gave_up_ = true;
      } else {
        for_each_character(node_after(unit), use, bytes, size + 1);
      }
    }
  }

  void flag(u32 bytes) {
    const Character character = decode_utf8(bytes);
    if (!character.is_invalid()) telltales_.push_back(character.code);
  }

  std::span<const u32> units_;
  Bytes texts_;
  std::vector<Node> nodes_;
  std::vector<u32> siblings_, telltales_;
  std::vector<u8> pairs_ = std::vector<u8>(256 * 32);
  size_t steps_ = 0;
  bool gave_up_ = false;
};

}  // namespace

CharsmapSurvey survey_charsmap(std::span<const u32> units, Bytes texts) {
  return Surveyor(units, texts).run();
}

}  // namespace toksmith
