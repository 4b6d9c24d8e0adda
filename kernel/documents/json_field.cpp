#include "documents/json_field.h"

#include <algorithm>
#include <string_view>

#include "decoding/characters.h"
#include "simd/backend.h"

namespace toksmith {
namespace {

// Both are well within what Python takes, however it is set up.
constexpr size_t kDeepest = 32, kLongestNumber = 500;

bool is_line_end(u8 byte) { return byte == '\n' || byte == '\r'; }

u8 lower(u8 byte) { return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte; }

// Whether Python's looser comparison of names comes down to `lower` for this one.
bool is_plain(Bytes name) {
  return std::ranges::all_of(name, [](u8 byte) { return byte >= ' ' && byte < 0x80; }) &&
         (name.empty() || (name.front() != ' ' && name.back() != ' '));
}

// Reads one line. Every string is written to `out_`, which then moves on only past the one that
// is wanted. No string grows by being read, so `out_` never overtakes `at_`.
class LineReader {
 public:
  LineReader(Bytes block, size_t at, u8* out) : block_(block), at_(at), out_(out) {}

  size_t position() const { return at_; }

  bool is_at_end() {
    skip_spaces();
    return at_ == block_.size() || is_line_end(block_[at_]);
  }

  // The end of the field's text, or null for a doubt.
  u8* record(Bytes name) {
    u8* const start = out_;
    size_t exact = 0, loose = 0;
    bool all_plain = true;
    const auto member = [&](Bytes key) {
      if (std::ranges::equal(key, name)) {
        ++exact;
      } else if (!exact && std::ranges::equal(key, name, {}, lower, lower)) {
        ++loose;
      } else {
        all_plain = all_plain && (exact || is_plain(key));
        return value(1);
      }
      return take('"') && (out_ = string(start));
    };
    if (!take('{') || !members(member) || !is_at_end()) return nullptr;
    return exact || (loose == 1 && all_plain && is_plain(name)) ? out_ : nullptr;
  }

 private:
  u8 next() const { return at_ < block_.size() ? block_[at_] : 0; }

  void skip_spaces() {
    while (next() == ' ' || next() == '\t') ++at_;
  }

  bool take_here(u8 byte) { return next() == byte && ++at_; }

  bool take(u8 byte) {
    skip_spaces();
    return take_here(byte);
  }

  // These three start after the opening quote, brace or bracket.

  u8* string(u8* out) { return read_string_(block_, at_, out); }

  bool members(auto read_value) {
    if (take('}')) return true;
    do {
      const u8* const end = take('"') ? string(out_) : nullptr;
      if (!end || !take(':') || !read_value(Bytes(out_, end))) return false;
    } while (take(','));
    return take('}');
  }

  bool items(size_t depth) {
    if (take(']')) return true;
    do {
      if (!value(depth)) return false;
    } while (take(','));
    return take(']');
  }

  bool value(size_t depth) {
    if (depth > kDeepest) return false;
    if (take('"')) return string(out_);
    if (take_here('{')) return members([&](Bytes) { return value(depth + 1); });
    if (take_here('[')) return items(depth + 1);
    return word() || number();
  }

  bool word() {
    const std::string_view rest = as_chars(block_.subspan(at_));
    for (const std::string_view known : {"null", "true", "false", "NaN"}) {
      if (rest.starts_with(known)) return at_ += known.size();
    }
    return false;
  }

  bool number() {
    const size_t start = at_;
    take_here('-');
    if (!take_here('0') && !digits()) return false;
    if (take_here('.') && !digits()) return false;
    if (take_here('e') || take_here('E')) {
      if (!take_here('+')) take_here('-');
      if (!digits()) return false;
    }
    return at_ - start <= kLongestNumber;
  }

  bool digits() {
    const size_t start = at_;
    while (next() >= '0' && next() <= '9') ++at_;
    return at_ > start;
  }

  const decltype(Backend::read_json_string) read_string_ = backend().read_json_string;
  const Bytes block_;
  size_t at_;
  u8* out_;
};

}  // namespace

FieldTexts read_json_field(Bytes block, Bytes name, u8* out) {
  FieldTexts found;
  const bool is_all_utf8 = survey_characters(block).has_value();
  for (size_t start = 0; start < block.size(); ++found.lines) {
    LineReader reader(block, start, out + found.bounds.back());
    const bool is_blank = reader.is_at_end();
    const u8* const text_end = is_blank ? nullptr : reader.record(name);
    size_t end = reader.position();  // the reader never passes a line end
    while (end < block.size() && !is_line_end(block[end])) ++end;
    if (text_end && (is_all_utf8 || survey_characters(slice(block, {start, end})))) {
      found.bounds.push_back(static_cast<u64>(text_end - out));
    } else if (!is_blank) {
      found.doubted.push_back({found.bounds.size() - 1, found.lines, {start, end}});
    }
    const bool is_crlf = end + 1 < block.size() && block[end] == '\r' && block[end + 1] == '\n';
    start = end + 1 + is_crlf;
  }
  return found;
}

}  // namespace toksmith
