// Runs a pattern that no automaton can hold, such as one with a back-reference, by trying each way
// in turn. It gives up after a number of steps that depends only on the length of the word.
// `_engine/patterns/program.py` says what each instruction does.
#include <optional>

#include "patterns/matcher.h"

namespace toksmith {
namespace {

enum class Op : u32 {
  kDone,
  kRun,
  kLazyRun,
  kFork,
  kIf,
  kUnless,
  kAtomic,
  kCommit,
  kBack,
  kResume,
  kSave,
  kRecall,
};

struct Instruction {
  Op op;
  u32 next, other;         // a run's `other` is the place of its first set in `sets`
  u32 size, least, loops;  // of a run
};

struct Program {
  using Members = u8[32];  // a bit for each symbol

  std::span<const Instruction> code;
  std::span<const u32> sets;
  std::span<const Members> members;
  u32 start, slots, steps_per_character;
};

class Search {
 public:
  Search(const Program& program, Characters& text, const Poll& poll)
      : program_(program), text_(text), poll_(poll), slots_(program.slots, kUnset) {}

  // Writes the events of a word's characters, and of its end.
  void run(Range word) {
    word_ = word;
    steps_left_ = u64{program_.steps_per_character} * (word.size() + kSpareCharacters);
    most_kept_ = kKeptPerCharacter * word.size() + kSpareKept;
    resumed_ = word.start;
    u16* const events = text_.states.data();
    for (size_t at = word.start; at <= word.end;) {
      const std::optional<size_t> end = match(program_.start, at);
      undo_until(0);
      if (end > at) {
        events[at] = kStartsMatch | kIsMatched;
        std::fill(events + at + 1, events + *end, u16{kIsMatched});
        at = resumed_ = *end;
      } else {  // no match may be empty where another ends
        events[at] = end && (at == word.start || at != resumed_) ? kStartsMatch : 0;
        ++at;
      }
    }
  }

 private:
  static constexpr size_t kUnset = ~size_t{0}, kSpareCharacters = 100;
  // How many ways and changes it may keep, which bounds its memory.
  static constexpr size_t kKeptPerCharacter = 10, kSpareKept = 100'000;

  // A way that is yet to be tried.
  struct Way {
    u32 index, count;
    size_t at, changes;
  };

  struct Change {
    size_t slot, old;
  };

  // Where the first way that succeeds ends.
  std::optional<size_t> match(u32 index, size_t at) {
    const size_t others = ways_.size(), changes = changes_.size();
    for (ways_.push_back({index, 0, at, changes}); ways_.size() > others;) {
      const Way way = ways_[ways_.size() - 1];
      ways_.truncate(ways_.size() - 1);
      undo_until(way.changes);
      const Op op = program_.code[way.index].op;
      if (op == Op::kDone || op == Op::kCommit) {
        ways_.truncate(others);
        return way.at;
      }
      step(way);
    }
    undo_until(changes);
    return std::nullopt;
  }

  // Adds the ways that go on from one, the best last.
  void step(const Way& way) {
    spend(1);
    const Instruction& is = program_.code[way.index];
    const size_t at = way.at;
    const auto go = [&](u32 index, size_t place, u32 count = 0) {
      ways_.push_back({index, count, place, changes_.size()});
    };
    switch (is.op) {
      case Op::kRun:
      case Op::kLazyRun:
        if (way.count >= is.least && is.op == Op::kRun) go(is.next, at);
        if (way.count < is.size && at < word_.end && holds(is.other + way.count, at))
          go(way.index, at + 1, std::min(way.count + 1, is.size - is.loops));
        if (way.count >= is.least && is.op == Op::kLazyRun) go(is.next, at);
        break;
      case Op::kFork:
        go(is.other, at);
        go(is.next, at);
        break;
      case Op::kIf:
      case Op::kUnless:
        if (match(is.other, at).has_value() == (is.op == Op::kIf)) go(is.next, at);
        break;
      case Op::kAtomic:
        if (const std::optional<size_t> end = match(is.other, at)) go(is.next, *end);
        break;
      case Op::kBack:
        if (at - word_.start >= is.other) go(is.next, at - is.other);
        break;
      case Op::kResume:
        if (at == resumed_) go(is.next, at);
        break;
      case Op::kSave:
        changes_.push_back({is.other, std::exchange(slots_[is.other], at)});
        go(is.next, at);
        break;
      case Op::kRecall:
        if (const Range group{slots_[is.other], slots_[is.other + 1]}; recurs(group, at))
          go(is.next, at + group.size());
        break;
      case Op::kDone:
      case Op::kCommit:
        break;
    }
  }

  bool holds(size_t set, size_t at) const {
    const u8 symbol = text_.symbols[at];
    return program_.members[program_.sets[set]][symbol / 8] >> symbol % 8 & 1;
  }

  bool recurs(Range group, size_t at) {
    if (group.end == kUnset || group.size() > word_.end - at) return false;
    const char32_t *const first = &text_.codes[group.start], *const last = first + group.size();
    const char32_t* const unlike = std::mismatch(first, last, &text_.codes[at]).first;
    spend(static_cast<u64>(unlike - first) / 8);
    return unlike == last;
  }

  void undo_until(size_t count) {
    for (; changes_.size() > count; changes_.truncate(changes_.size() - 1))
      slots_[changes_.end()[-1].slot] = changes_.end()[-1].old;
  }

  void spend(u64 steps) {
    if (steps > steps_left_) {
      throw Unsupported("the tokenizer's pattern backtracks too much on this text: over " +
                        std::to_string(program_.steps_per_character) +
                        " steps a character, the limit. Simplify the pattern's repeats, or write "
                        "it without back-references.");
    }
    if (ways_.size() + changes_.size() > most_kept_) {
      throw Unsupported("the tokenizer's pattern leaves too many choices open on this text: over " +
                        std::to_string(kKeptPerCharacter) +
                        " a character, the limit. Simplify the pattern's repeated groups.");
    }
    steps_left_ -= steps;
    if (++steps_since_poll_ == 0) poll_();
  }

  const Program& program_;
  Characters& text_;
  const Poll& poll_;
  Range word_{};
  size_t resumed_ = 0;  // where the last match ended
  size_t most_kept_ = 0;
  u64 steps_left_ = 0;
  u16 steps_since_poll_ = 0;
  Buffer<Way> ways_;
  std::vector<size_t> slots_;
  Buffer<Change> changes_;  // to the slots, which are undone on the way back
};

class Backtracker final : public Matcher {
 public:
  explicit Backtracker(const Image& image)
      : program_{image.table<Instruction>("code"),
                 image.table<u32>("sets"),
                 image.table<Program::Members>("members"),
                 image.setting("start"),
                 image.setting("slots"),
                 image.setting("steps")} {}

  void match(Characters& text, const Poll& poll) const override {
    text.room_in(text.states);
    Search search(program_, text, poll);
    for (size_t start = 0, end = 1; end <= text.count; ++end) {
      if (!text.joined[end]) search.run({std::exchange(start, end), end});
    }
  }

  bool needs_codes() const override { return true; }

 private:
  const Program program_;
};

}  // namespace

std::unique_ptr<Matcher> make_backtracker(const Image& image) {
  return std::make_unique<Backtracker>(image);
}

}  // namespace toksmith
