#include "steps/matcher.h"

#include "text/code_table.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

class Literal final : public Matcher {
 public:
  explicit Literal(const Image& image) : literal_(image.table<u8>("literal")) {}

  void find(Bytes text, Buffer<Range>& out) const override {
    const std::string_view all = as_chars(text), literal = as_chars(literal_);
    for (size_t at = 0; (at = all.find(literal, at)) != all.npos; at += literal.size()) {
      out.push_back({at, at + literal.size()});
    }
  }

  std::optional<Sides> sides(Bytes text, size_t at) const override {
    const Character only = character_at(literal_, 0);
    if (only.size < literal_.size()) return std::nullopt;
    return Sides{character_before(text, at).code == only.code,
                 character_at(text, at).code == only.code, true};
  }

 private:
  Bytes literal_;  // not empty
};

// `[members]{least,most}`, greedy, with `least` at 1 or more.
class Run final : public Matcher {
 public:
  explicit Run(const Image& image)
      : members_(image, "members"), least_(image.setting("least")), most_(image.setting("most")) {}

  void find(Bytes text, Buffer<Range>& out) const override {
    size_t start = 0, count = 0;
    for (size_t at = 0; at < text.size();) {
      const Character character = character_at(text, at);
      const bool member = members_[character.code];
      if (count > 0 && (!member || count == most_)) {
        if (count >= least_) out.push_back({start, at});
        count = 0;
      }
      if (member && count++ == 0) start = at;
      at += character.size;
    }
    if (count >= least_) out.push_back({start, text.size()});
  }

  std::optional<Sides> sides(Bytes text, size_t at) const override {
    if (least_ > 1) return std::nullopt;
    return Sides{members_[character_before(text, at).code] != 0,
                 members_[character_at(text, at).code] != 0, most_ == 1};
  }

 private:
  CodeTable members_;
  size_t least_, most_;  // `most_` is 0 for any number
};

class Regex final : public Matcher {
 public:
  Regex(const Image& image, const RegexSearch& search)
      : source_(image.table<u8>("source")), dialect_(image.table<u8>("dialect")), search_(search) {
    if (!search) throw BadTables("this tokenizer needs a regular expression engine");
  }

  void find(Bytes text, Buffer<Range>& out) const override {
    search_(source_, dialect_, text, out);
  }

 private:
  Bytes source_, dialect_;
  RegexSearch search_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(const Image& image, const RegexSearch& search) {
  if (image.kind() == "literal") return std::make_unique<Literal>(image);
  if (image.kind() == "run") return std::make_unique<Run>(image);
  return std::make_unique<Regex>(image, search);
}

}  // namespace toksmith
