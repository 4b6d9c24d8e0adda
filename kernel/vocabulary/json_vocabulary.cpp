#include "vocabulary/json_vocabulary.h"

#include <memory>
#include <string>

#include "decoding/characters.h"
#include "simd/backend.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

// Each method that returns a bool returns false for a doubt.
class Reader {
 public:
  Reader(Bytes file, Id max_id) : file_(file), max_id_(max_id) {}

  std::optional<JsonVocabulary> run() && {
    const auto member = [&](std::string_view key) {
      if (key != "model") return skip_value();
      return !std::exchange(has_model_, true) &&
             members([&](std::string_view inner) { return model_member(inner); });
    };
    if (!members(member) || !index_ || (merges_at_ && !read_merges_at(merges_at_))) return {};
    keep_up_to(file_.size());
    return std::move(found_);
  }

 private:
  bool model_member(std::string_view key) {
    if (key != "vocab" && key != "merges") return skip_value();
    const u8 opening = next();
    keep_up_to(at_ + 1);
    if (!(key == "vocab" ? read_vocab() : read_or_put_off_merges(opening))) return false;
    kept_ = at_ - 1;
    return true;
  }

  bool read_vocab() {
    if (index_ || !(next() == '[' ? scored_pieces() : numbered_pieces())) return false;
    return found_.pieces.size() > 0 && survey_characters(found_.pieces.joined()) &&
           index_.emplace(found_.pieces).repeats().empty();
  }

  // Room that is never used costs nothing, and growing would cost a copy.
  PieceList roomy_list() const {
    PieceList list;
    list.reserve(file_.size() / 12, file_.size() / 2);
    return list;
  }

  bool numbered_pieces() {
    PieceList listed = roomy_list();
    std::vector<Id> places;  // by id
    bool is_in_order = true;
    const bool is_read = items('{', '}', [&] {
      const size_t place = listed.size();
      u64 id = 0;
      if (!piece(listed) || !take(':') || !whole_number(id) || id > max_id_) return false;
      while (places.size() <= id) places.push_back(kNoId);
      is_in_order &= id == place;
      return std::exchange(places[id], static_cast<Id>(place)) == kNoId;
    });
    if (is_in_order) {
      found_.pieces = std::move(listed);
    } else if (is_read) {
      for (const Id place : places)
        place == kNoId ? found_.pieces.add_gap() : found_.pieces.add_padded(listed[place]);
    }
    return is_read;
  }

  bool scored_pieces() {
    found_.pieces = roomy_list();
    found_.scores.reserve(file_.size() / 32);
    return items('[', ']', [&] {
      return found_.pieces.size() <= max_id_ && take('[') && piece(found_.pieces) && take(',') &&
             score() && take(']');
    });
  }

  // A file with sorted keys has its merges before their pieces.
  bool read_or_put_off_merges(u8 opening) {
    if (opening != '[' || std::exchange(has_merges_, true)) return false;
    if (index_) return read_merges_at(at_);
    merges_at_ = at_;
    return skip_value();
  }

  bool read_merges_at(size_t start) {
    at_ = start;
    const bool are_pairs = take('[') && next() == '[';
    at_ = start;
    found_.merges.room_for(file_.size() / 8);
    // They are looked up some at a time, so that the waits for memory overlap.
    PieceList parts;
    const auto look_up = [&] {
      index_->find_each(parts, found_.merges);
      parts.clear();
    };
    const auto merge = [&] {
      if (parts.size() == 512) look_up();
      return are_pairs ? pair(parts) : line(parts);
    };
    if (!items('[', ']', merge)) return false;
    look_up();
    return std::ranges::count(found_.merges, kNoId) == 0;
  }

  bool pair(PieceList& parts) {
    return take('[') && piece(parts) && take(',') && piece(parts) && take(']');
  }

  bool line(PieceList& parts) {
    const std::optional<Bytes> text = string();
    if (!text || as_chars(*text).starts_with("#version")) return false;
    const size_t space = as_chars(*text).find(' ');
    if (space == std::string_view::npos || as_chars(*text).rfind(' ') != space) return false;
    parts.add_padded(text->first(space));
    parts.add_padded(text->subspan(space + 1));
    return true;
  }

  // With up to 19 digits and no exponent, none is dropped, and the power of ten is exact.
  bool score() {
    const bool is_negative = take('-');
    const size_t start = at_;
    u64 digits = 0;
    if (!digits_onto(digits) || (file_[start] == '0' && at_ > start + 1)) return false;
    double power = 1;
    if (at_ < file_.size() && file_[at_] == '.') {
      const size_t fraction = ++at_;
      if (!digits_onto(digits)) return false;
      for (size_t i = fraction; i < at_; ++i) power *= 10;
    }
    const double score = static_cast<double>(digits) / power;
    found_.scores.push_back(is_negative ? -score : score);
    return at_ - start <= 19 + size_t{power > 1};
  }

  bool whole_number(u64& number) {
    const bool is_zero = next() == '0';
    const size_t start = at_;
    return digits_onto(number) && at_ - start <= (is_zero ? 1 : 9);
  }

  bool digits_onto(u64& number) {
    const size_t start = at_;
    for (; at_ < file_.size() && file_[at_] >= '0' && file_[at_] <= '9'; ++at_)
      number = 10 * number + (file_[at_] - '0');
    return at_ > start;
  }

  bool piece(PieceList& list) {
    const std::optional<Bytes> text = string();
    if (!text || (!text->empty() && is_continuation(text->front()))) return false;
    list.add_padded(*text);
    return true;
  }

  // The text lasts until the next is read.
  std::optional<Bytes> string() {
    if (!take('"')) return {};
    const u8* const end = read_string_(file_, at_, scratch_.get());
    return end ? std::optional(Bytes(scratch_.get(), end)) : std::nullopt;
  }

  // Passes over a value, which ends before the next comma or bracket that is not inside it.
  bool skip_value() {
    for (size_t depth = 0; next() != 0;) {
      const u8 byte = file_[at_];
      if (byte == '"') {
        if (!string()) return false;
        continue;
      }
      const bool closes = byte == ']' || byte == '}';
      if (depth == 0 && (closes || byte == ',')) return true;
      depth += (byte == '[' || byte == '{') - closes;
      ++at_;
      if (depth == 0 && closes) return true;
    }
    return false;
  }

  bool members(auto read_value) {
    return items('{', '}', [&] {
      const std::optional<Bytes> key = string();
      return key && take(':') && read_value(std::string(as_chars(*key)));
    });
  }

  bool items(u8 opening, u8 closing, auto read_item) {
    if (!take(opening)) return false;
    if (take(closing)) return true;
    do {
      if (!read_item()) return false;
    } while (take(','));
    return take(closing);
  }

  TOKSMITH_INLINE bool take(u8 byte) { return next() == byte && ++at_; }

  // Goes to the next byte that is not whitespace, and returns it, or 0 at the end.
  TOKSMITH_INLINE u8 next() {
    for (size_t at = at_; at < file_.size(); ++at) {
      const u8 byte = file_[at];
      if (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t') continue;
      at_ = at;
      return byte;
    }
    return 0;
  }

  void keep_up_to(size_t end) {
    found_.rest.insert(found_.rest.end(), file_.data() + kept_,
                       file_.data() + std::min(end, file_.size()));
  }

  const decltype(Backend::read_json_string) read_string_ = backend().read_json_string;
  const Bytes file_;
  const Id max_id_;
  // No string is longer than the file, and only the pages that are written take memory.
  const std::unique_ptr<u8[]> scratch_{new u8[file_.size() + 2 * PieceList::kPadding]};
  size_t at_ = 0, kept_ = 0, merges_at_ = 0;
  bool has_model_ = false, has_merges_ = false;
  JsonVocabulary found_;
  std::optional<PieceIndex> index_;
};

}  // namespace

std::optional<JsonVocabulary> read_json_vocabulary(Bytes file, Id max_id) {
  return Reader(file, max_id).run();
}

}  // namespace toksmith
