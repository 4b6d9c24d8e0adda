#include "lookup/unigram_drafts.h"

#include <cmath>
#include <thread>

#include "text/utf8.h"

namespace toksmith {
namespace {

// A draft has a number for each step of its path: an id, or the code of a character that is no
// piece. A segment that must always be searched again has the codes of all its characters instead.
constexpr u32 kValue = DraftingUnigram::kCharacter - 1;

// Above that, a segment's first number has a tag, and its others `kGoesOn`. In a whole text, the
// tag is the limit on the sum, in steps. In a word, the sum is too small for a limit to matter.
constexpr int kTagAt = 24;
constexpr u32 kUnsure = 0, kSure = 253, kOpensWord = 254, kGoesOn = 255;
constexpr double kFloatStep = 400, kDoubleStep = kFloatStep * 0x1p28;

constexpr u32 tag_of(u32 number) { return number >> kTagAt; }
constexpr bool is_piece(u32 number) {
  return !(number & (DraftingUnigram::kCharacter | Drafter::kToken));
}

constexpr u8 kMark[] = {0xE2, 0x96, 0x81};  // U+2581, SentencePiece's space

bool starts_with_mark(Bytes text) { return as_chars(text).starts_with(as_chars(kMark)); }

size_t next_mark(Bytes text, size_t from) {
  return std::min(as_chars(text).find(as_chars(kMark), from), text.size());
}

double wait_for(const Sum& sum, const Poll& poll) {
  for (; std::isnan(sum.value.load()); std::this_thread::yield()) poll();
  return sum.value;
}

}  // namespace

DraftingUnigram::DraftingUnigram(const Image& image)
    : Unigram(image),
      carries_(image.setting("carries")),
      leaves_marks_(image.setting("leaves_marks")),
      guarded_(image.table<u8>("guarded")) {
  static_assert(kLargestSum / kFloatStep < kGoesOn);
  if (!carries_) return;
  const auto nodes = image.table<Trie::Node>("pieces");
  leaves_.resize(scores_.size() + 1);
  for (u32 i = 0; i < nodes.size(); ++i)
    leaves_[std::min<size_t>(nodes[i].value, scores_.size())] = i;
}

// In tokenizers, the unknown token's own spelling matches, and fuses like any unknown text.
bool DraftingUnigram::knows(Bytes character) const {
  Buffer<u8> unknown;
  if (carries_) vocabulary_.pieces.spell(leaves_[vocabulary_.unknown], unknown);
  return is_plain(vocabulary_.pieces.find(character)) &&
         !as_chars(unknown).starts_with(as_chars(character));
}

// In a word, a segment can only have a space that the scanner put first, in place of a mark.
void DraftingUnigram::draft(std::span<WordTask> tasks, Buffer<u32>& out, const Poll& poll) const {
  const auto spell = [&](Bytes segment) -> Lattices::Word {
    if (carries_ || segment[0] != ' ') return {{}, segment};
    return {kMark, segment.subspan(1)};
  };
  Buffer<u8> joined;
  const auto write = [&](WordTask& task, const Lattices::Path& path) {
    Bytes segment = path.text;
    if (path.edges.empty()) {
      joined.clear();
      joined.append(spell(task.word).head);
      joined.append(spell(task.word).rest);
      segment = joined;
    }
    const size_t first = out.size();
    draft(segment, path, out);
    task.ids = {first, out.size()};
  };
  new_lattices()->solve(tasks, spell, write, poll);
}

TOKSMITH_INLINE void DraftingUnigram::draft(Bytes segment, const Lattices::Path& path,
                                            Buffer<u32>& out) const {
  u32 *const first = out.room_for(segment.size()), *end = first;
  bool is_sure = !path.edges.empty();
  for (const auto [id, start, stop] : path.edges) {
    is_sure &= id == kNoId || is_plain(id);
    *end++ = kGoesOn << kTagAt |
             (id != kNoId ? id : kCharacter | character_at(segment, start - path.start).code);
  }
  const u32 tag = !is_sure   ? kUnsure
                  : carries_ ? tag_in_text(segment, path)
                             : tag_in_word(segment, path);
  if (tag == kUnsure) {
    end = first;
    for (size_t at = 0; at < segment.size(); at += character_at(segment, at).size)
      *end++ = kGoesOn << kTagAt | kCharacter | character_at(segment, at).code;
  }
  *first ^= (kGoesOn ^ tag) << kTagAt;
  out.end_at(end);
}

// A float rounds by at most 2^-24 of its size at each edge of a path, and no rival has more edges
// than there are characters. Nor may the sum start again from zero inside the segment.
// A double rounds 2^29 times less, half of which is left for the draft's own sums.
u32 DraftingUnigram::tag_in_text(Bytes segment, const Lattices::Path& path) const {
  const auto length = static_cast<double>(length_of(segment));
  const double sums = length + static_cast<double>(path.edges.size());
  const double step = sums_floats_ ? kFloatStep : kDoubleStep;
  const double largest =
      std::min<double>(path.margin * 0x1p24 / sums, kLargestSum) * step / kFloatStep;
  return static_cast<u32>(std::max(largest - length * largest_score_ - 1, 0.0) / step);
}

// A word starts at each mark, from a sum of zero. It has under 2^32 bytes, and a double rounds by
// at most 2^-53 of its size: that is for each of two paths, in the draft and in the word.
u32 DraftingUnigram::tag_in_word(Bytes segment, const Lattices::Path& path) const {
  if (next_mark(segment, 1) < segment.size()) return kUnsure;
  if (starts_with_mark(segment)) return kOpensWord;
  const double drift = static_cast<double>(segment.size()) * largest_score_ * 0x1p-19;
  return path.margin > drift ? kSure : kUnsure;
}

// Turns the drafts of one part into ids.
class DraftingUnigram::Settler {
 public:
  Settler(const DraftingUnigram& model, std::span<const u32> drafts, const Segmenting& how,
          Buffer<Id>& out)
      : model_(model), drafts_(drafts), how_(how), out_(out) {}

  // For a text that is one word, from one sum to the next.
  template <class Score>
  Score settle_text(Score sum, Score step) {
    while (true) {
      sum = add_pieces(sum, step);
      if (at_ == drafts_.size()) return sum;
      if (const u32 number = drafts_[at_]; number & kToken) {
        out_.push_back(drafts_[at_++] & (model_.leaves_marks_ ? ~0u : kValue));
        sum = 0;
      } else if (holds(number, sum, step)) {
        add_unknown(drafts_[at_++] & kValue);
        sum += static_cast<Score>(model_.unknown_score_);
      } else {
        sum = search(sum, read_segment());
      }
    }
  }

  // For many words. The sum is seldom needed, and only then added up.
  void settle_words() {
    size_t summed = 0;  // the drafts up to here add up to `sum`
    double sum = 0;
    while (true) {
      copy_pieces([](u32) { return true; });
      if (at_ == drafts_.size()) return;
      if (const u32 number = drafts_[at_]; number & kToken) {
        out_.push_back(drafts_[at_++] & kValue);
        sum = 0;
      } else if (tag_of(number) != kUnsure) {
        if (tag_of(number) == kOpensWord) end_run();
        add_unknown(number & kValue);
        // The rest of a run adds nothing, since these models don't fall back on bytes.
        while (++at_ < drafts_.size() && (drafts_[at_] & ~kValue) == (kSure << kTagAt | kCharacter))
          continue;
        continue;
      } else {
        sum = sum_since(summed, sum);
        const Bytes segment = read_segment();
        for (Range part{0, 0}; part.end < segment.size();) {
          part = {part.end, next_mark(segment, part.end + 1)};
          if (starts_with_mark(slice(segment, part))) sum = 0, end_run();
          sum = search(sum, slice(segment, part));
        }
      }
      summed = at_;
    }
  }

 private:
  template <class Score>
  static bool holds(u32 number, Score sum, Score step) {
    return std::abs(sum) < static_cast<Score>(tag_of(number)) * step;
  }

  // Apart from any call, so that the sum stays in a register.
  template <class Score>
  TOKSMITH_NOINLINE Score add_pieces(Score sum, Score step) {
    const double* const scores = model_.scores_.data();
    copy_pieces([&](u32 number) {
      if (!holds(number, sum, step)) return false;
      sum += static_cast<Score>(scores[number & kValue]);
      return true;
    });
    return sum;
  }

  // Goes on for as long as there are pieces that `accept` takes.
  template <class Accept>
  TOKSMITH_INLINE void copy_pieces(Accept accept) {
    Id* end = out_.room_for(drafts_.size() - at_);
    const u32 *number = drafts_.data() + at_, *const last = drafts_.data() + drafts_.size();
    while (number != last && is_piece(*number) && accept(*number)) *end++ = *number++ & kValue;
    out_.end_at(end);
    at_ = static_cast<size_t>(number - drafts_.data());
  }

  // The word's sum so far, given the sum at an earlier place, after which all drafts were sure.
  double sum_since(size_t earlier, double sum) const {
    size_t from = at_;
    while (from > earlier && tag_of(drafts_[--from]) != kOpensWord) continue;
    for (const u32 number : drafts_.subspan(from, at_ - from)) {
      if (tag_of(number) == kOpensWord) sum = 0;
      sum += model_.score_of(number & kCharacter ? kNoId : number & kValue);
    }
    return sum;
  }

  // Spells the next segment from its draft.
  Bytes read_segment() {
    text_.clear();
    do {
      if (const u32 value = drafts_[at_] & kValue; drafts_[at_] & kCharacter) {
        text_.end_at(write_utf8(value, text_.room_for(4)));
      } else {
        model_.vocabulary_.pieces.spell(model_.leaves_[value], text_);
      }
    } while (++at_ < drafts_.size() && tag_of(drafts_[at_]) == kGoesOn);
    return text_;
  }

  // A ban changes only the segments that would break it.
  template <class Score>
  TOKSMITH_NOINLINE Score search(Score before, Bytes segment) {
    if (++searches_ == 0) how_.poll();
    Score sum = model_.best_from(before, segment, {how_.poll}, path_);
    if (how_.banned && std::ranges::any_of(path_, std::cref(how_.banned), &Piece::id))
      sum = model_.best_from(before, segment, how_, path_);
    for (const auto [id, range] : path_) {
      const bool is_unknown = id == kNoId || id == model_.vocabulary_.unknown;
      is_unknown ? add_unknown(character_at(segment, range.start).code) : out_.push_back(id);
    }
    return sum;
  }

  void add_unknown(char32_t code) {
    const Vocabulary& vocabulary = model_.vocabulary_;
    if (vocabulary.byte_ids.empty()) {
      if (model_.leaves_marks_) return out_.push_back(kCharacter | code);
      if (run_end_ != out_.size()) out_.push_back(vocabulary.unknown);
      run_end_ = out_.size();
      return;
    }
    u8 bytes[4];
    for (const u8 byte : Bytes(bytes, write_utf8(code, bytes)))
      out_.push_back(vocabulary.byte_ids[byte]);
  }

  void end_run() { run_end_ = kNoRun; }

  static constexpr size_t kNoRun = ~size_t{0};

  const DraftingUnigram& model_;
  const std::span<const u32> drafts_;
  const Segmenting& how_;
  Buffer<Id>& out_;
  size_t at_ = 0;
  size_t run_end_ = kNoRun;  // the output's size just after the last unknown character
  u8 searches_ = 0;          // counts to the next poll
  Buffer<u8> text_;
  Buffer<Piece> path_;
};

void DraftingUnigram::settle(std::span<const u32> drafts, Carry carry, const Segmenting& how,
                             Buffer<Id>& out) const {
  Settler settler(*this, drafts, how, out);
  if (!carries_) return settler.settle_words();
  double sum = carry.before ? wait_for(*carry.before, how.poll) : 0;
  sum = sums_floats_ ? settler.settle_text<float>(static_cast<float>(sum), kFloatStep)
                     : settler.settle_text(sum, kDoubleStep);
  // A sum that overflows stays not a number, and infinity becomes that at the next character.
  if (carry.after) carry.after->value = std::isnan(sum) ? INFINITY : sum;
}

}  // namespace toksmith
