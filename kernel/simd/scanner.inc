// Finds where the words of a text start, 64 bytes at a time, by arithmetic on masks.
//
// The plain rule that it equals is the pattern itself, matched again and again from the left.
// Llama 3's shows the parts that every family has:
//
//   's|'t|'re|'ve|'m|'ll|'d          contractions
//   [^\r\n\p{L}\p{N}]?\p{L}+         letters, after one character of prefix
//   \p{N}{1,3}                       digits, in groups
//    ?[^\s\p{L}\p{N}]+[\r\n]*        punctuation, after a space, with a tail of newlines
//   \s*[\r\n]+|\s+(?!\S)|\s+         whitespace, cut after its last newline, and before its
//                                    last blank
//
// So a word starts where a run of one class does, unless the character before is its prefix. The
// method is that of Parabix (Cameron et al.), as gigatoken and bitcannon apply it to these
// patterns.

#include "simd/classify.inc"
#include "simd/patches.inc"

// Moves a mask on by one byte, across blocks: `after(letter)` is the bytes that follow a letter.
class After {
 public:
  TOKSMITH_INLINE u64 operator()(u64 mask) { return mask << 1 | std::exchange(carry_, mask >> 63); }

 private:
  u64 carry_ = 0;
};

// Spreads seeds to the ends of the runs that they lie in, across blocks, by the carries of a sum.
class Spread {
 public:
  struct Result {
    u64 covered, after;
  };

  TOKSMITH_INLINE Result operator()(u64 seeds, u64 runs) {
    seeds = (seeds | carry_) & runs;
    const u64 covered = (((seeds + runs) ^ runs) & runs) | seeds;
    return {covered, covered << 1 | std::exchange(carry_, covered >> 63)};
  }

 private:
  u64 carry_ = 0;
};

// Cuts the runs that start at seeds into groups of 2 to 63 bytes, across blocks, and gives the
// groups' starts, but for the seeds. Each step doubles how far the known starts reach.
class Groups {
 public:
  TOKSMITH_INLINE u64 operator()(u64 seeds, u64 runs, u32 size) {
    const u64 runs_before = std::exchange(runs_, runs), starts_before = starts_;
    const auto moved = [&](u32 by) { return runs << by | runs_before >> (64 - by); };
    u64 reached = runs & moved(size);  // from `size` bytes before, within one run
    starts_ = seeds;
    if (reached == 0) return 0;
    for (u32 by = 1; by < size; ++by) reached &= moved(by);
    starts_ |= starts_before >> (64 - size) & reached;
    for (u32 by = size; by < 64; by *= 2) {
      starts_ |= starts_ << by & reached;
      reached &= reached << by;
    }
    return starts_ & ~seeds;
  }

 private:
  u64 runs_ = 0, starts_ = 0;
};

// What the rules say of one block. Only `starts` is final; `Patches` sees to the rest.
struct Ruling {
  u64 starts;
  u64 start_before;    // the character before each of these starts a word too
  u64 false_indents;   // the blanks before each of these started no word after all
  u64 after_capitals;  // the capitals before each of these are a word
  u64 pending;         // apostrophes and wide digits, which need the blocks ahead
  u64 after_wide;      // the bytes that follow one that is not ASCII
};

// The rules, with all that they carry from one block to the next.
template <Family kFamily>
class Rules {
 public:
  explicit Rules(const ScanRule& rule)
      : digit_group_(rule.digit_group),
        has_contractions_(all_if(rule.contractions != Contractions::kNone)),
        isolates_digits_(all_if(rule.isolates_digits)),
        tail_has_slash_(all_if(rule.tail_has_slash)),
        keeps_last_whitespace_(all_if(rule.keeps_last_whitespace)) {}

  TOKSMITH_INLINE Ruling apply(const Masks& is) {
    Ruling ruling{};
    const u64 after_letter = after_letter_(is.letter), after_digit = after_digit_(is.digit);
    const u64 after_space = after_space_(is.space);
    u64 letter_runs = is.letter & ~after_letter;
    u64 digit_runs = is.digit & ~after_digit;

    // What was split off first has edges, and no rule sees across one.
    u64 edges = (is.digit ^ after_digit) & isolates_digits_;
    if constexpr (kFamily == Family::kStrict) edges |= is.isolated ^ after_isolated_(is.isolated);
    const u64 joined = is.inside & ~edges;

    u64 tail = 0;
    if constexpr (kFamily != Family::kSpaced) {
      const u64 seeds = after_any_punctuation_(is.punctuation) & is.newline & joined;
      tail = tail_(seeds, is.newline | (is.slash & tail_has_slash_)).covered;
    }
    const u64 punctuation = is.punctuation & ~tail, newline = is.newline & ~tail;
    const u64 punctuation_runs =
        punctuation & (~(after_punctuation_(punctuation) | after_space) | edges);
    const u64 white = is.blank | newline, after_white = after_white_(white);
    ruling.starts = edges | punctuation_runs | (white & ~after_white);

    if constexpr (kFamily == Family::kSpaced) {
      ruling.start_before = after_white & ~white & joined;
      letter_runs &= ~after_space;
      ruling.starts |= letter_runs | (digit_runs & ~after_space);
    } else {
      const u64 after_blank = after_blank_(is.blank);
      ruling.start_before = after_blank & ~white & joined;
      cut_after_last_newline(is, after_white & ~after_blank, ruling);
      letter_runs &= ~after_blank;
      ruling.starts |= digit_runs;
      if constexpr (kFamily == Family::kStrict) {
        strict_words(is, letter_runs, punctuation_runs, joined, ruling);
      } else {
        // A lone punctuation character that starts a word is the prefix of the letters after it.
        const u64 prefix = prefix_(punctuation_runs, punctuation_runs | is.continuation).after;
        ruling.starts |= letter_runs & ~prefix;
      }
      if constexpr (kFamily == Family::kCased) cut_at_capitals(is, ruling);
    }

    const u64 contraction_can_start = kFamily == Family::kCased ? after_letter : ruling.starts;
    ruling.pending = is.apostrophe & contraction_can_start & has_contractions_;
    if (digit_group_ == 1) {
      ruling.starts |= is.digit;
    } else if (digit_group_ > 1) {
      ruling.starts |= groups_(digit_runs, is.digit & is.ascii, digit_group_);
      ruling.pending |= is.digit & ~is.ascii & ~is.continuation;
    }
    ruling.starts &= is.inside & ~is.continuation;
    ruling.after_wide = after_wide_(is.continuation);
    return ruling;
  }

 private:
  static u64 all_if(bool condition) { return condition ? ~u64{0} : 0; }

  // Blanks after a newline start a word, unless another newline follows them.
  TOKSMITH_INLINE void cut_after_last_newline(const Masks& is, u64 after_newline, Ruling& ruling) {
    const u64 indents = is.blank & after_newline;
    const u64 goes_on = is.newline | (~is.inside & keeps_last_whitespace_);
    ruling.starts |= indents;
    ruling.false_indents = indent_(indents, is.blank).after & goes_on;
  }

  // `[Upper Caseless]*[Lower Caseless]+|[Upper Caseless]+`: a capital starts a word once there has
  // been a lower-case letter. After caseless letters alone, only the capitals that end the run do.
  TOKSMITH_INLINE void cut_at_capitals(const Masks& is, Ruling& ruling) {
    ruling.starts |= is.upper & lowered_(is.lower, is.letter & ~is.upper).after;
    const u64 after_caseless = after_caseless_(is.letter & ~(is.upper | is.lower));
    ruling.after_capitals = capitals_(after_caseless, is.upper).after & ~is.letter;
  }

  // ASCII punctuation is a prefix to ASCII letters alone, and that word ends with them. Characters
  // of no class, such as controls, form words of their own, but the last can be a prefix.
  TOKSMITH_INLINE void strict_words(const Masks& is, u64 letter_runs, u64 punctuation_runs,
                                    u64 joined, Ruling& ruling) {
    const u64 other = is.inside & ~(is.letter | is.digit | is.blank | is.newline | is.punctuation);
    const u64 after_other = after_other_(other);
    const auto taken = prefix_(after_prefix_(punctuation_runs & is.ascii), is.letter & is.ascii);
    ruling.starts |=
        (other & ~after_other) | (((letter_runs & ~after_other) | taken.after) & ~taken.covered);
    ruling.start_before |= after_other & is.letter & joined;
  }

  const u32 digit_group_;
  const u64 has_contractions_, isolates_digits_, tail_has_slash_, keeps_last_whitespace_;
  After after_letter_, after_digit_, after_space_, after_blank_, after_white_, after_wide_;
  After after_punctuation_, after_any_punctuation_, after_caseless_, after_isolated_;
  After after_other_, after_prefix_;
  Groups groups_;
  Spread tail_, indent_, prefix_, lowered_, capitals_;
};

// `starts` has a spare item before its first.
template <Family kFamily>
void find_starts(const ScanRule& rule, Bytes text, size_t blocks, u64* starts, u64* pending) {
  Classifier<kFamily> classifier(rule, text);
  Rules<kFamily> rules(rule);
  Patches patches(rule, text, starts);
  for (size_t i = 0; i < blocks; ++i) {
    const Ruling ruling = rules.apply(classifier.block(64 * i));
    const u64 narrow = ruling.start_before & ~ruling.after_wide;
    const u64 wide = ruling.start_before & ruling.after_wide;
    (starts + i)[-1] |= narrow << 63;
    starts[i] = ruling.starts | narrow >> 1;
    pending[i] = ruling.pending;
    if (wide | ruling.false_indents | ruling.after_capitals) [[unlikely]] {
      for (size_t at : Positions{ruling.false_indents, 64 * i}) patches.cancel_last_start(at);
      for (size_t at : Positions{ruling.after_capitals, 64 * i}) patches.start_capitals(at);
      for (size_t at : Positions{wide, 64 * i}) patches.start_before(at);
    }
  }
  for (size_t i = 0; i < blocks; ++i) {
    for (size_t at : Positions{pending[i], 64 * i}) {
      if (text[at] != '\'') {
        patches.group_digits(at);
      } else if (kFamily == Family::kCased) {
        patches.take_suffix(at);
      } else {
        patches.take_contraction(at);
      }
    }
  }
}

// The family of runs has a table for ASCII too, and drops characters, so its words need ends.
void find_runs(const ScanRule& rule, Bytes text, size_t blocks, u64* starts, u64* ends) {
  LookUp look_up(rule.classes);
  After after_kept, after_closing, after_letter;
  for (size_t i = 0; i < blocks; ++i) {
    const LookUp::Values is = look_up.read(text.data() + 64 * i);
    const u64 kept = ~is.has(kBlank) & low_bits(text.size() - 64 * i), letter = is.has(kLetter);
    const u64 breaks =
        is.has(kOpens) | after_closing(is.has(kCloses)) | (letter ^ after_letter(letter));
    const u64 follows = after_kept(kept), joined = (kept & follows) & (~breaks | is.continuation);
    starts[i] = kept & ~joined;
    ends[i] = follows & ~joined;
  }
}

void append_positions(std::span<const u64> masks, Buffer<u32>& positions) {
  u32* out = positions.room_for(64 * masks.size());
  for (size_t i = 0; i < masks.size(); ++i)
    out = write_positions(masks[i], static_cast<u32>(64 * i), out);
  positions.end_at(out);
}

// For words that touch. The text's end has a bit too.
void list_words(const Seams* seams, size_t blocks, u64* starts, Words& words) {
  starts[blocks - 1] |= u64{1} << words.text.size() % 64;
  if (seams) add_seams(*seams, words, blocks, starts);
  words.bounds.clear();
  append_positions({starts, blocks}, words.bounds);
  words.count = words.bounds.size() - 1;
  words.to_end = 1;
}

// For words that may have something between them.
void list_apart(size_t blocks, const u64* starts, const u64* ends, Words& words) {
  words.bounds.clear();
  append_positions({starts, blocks}, words.bounds);
  words.count = words.to_end = words.bounds.size();
  append_positions({ends, blocks}, words.bounds);
}

void scan(const ScanRule& rule, Bytes text, const Seams* seams, Words& words) {
  const bool are_bare =
      seams && seams->where == Seams::Where::kInBareWords && rule.classes[' '] & kBlank;
  words.start(text);
  if (are_bare) words.start_with_space();
  const size_t blocks = words.text.size() / 64 + 1;
  u64* const starts = words.masks.room_for(2 * blocks + 1) + 1;
  u64* const others = starts + blocks;
  if (rule.family == Family::kRuns) {
    find_runs(rule, words.text, blocks, starts, others);
    if (seams) add_seams(*seams, words, blocks, starts, others);
    if (are_bare) take_in_blanks(words, blocks, starts);
    return list_apart(blocks, starts, others, words);
  }
  const auto find = rule.family == Family::kSpaced     ? find_starts<Family::kSpaced>
                    : rule.family == Family::kPrefixed ? find_starts<Family::kPrefixed>
                    : rule.family == Family::kCased    ? find_starts<Family::kCased>
                                                       : find_starts<Family::kStrict>;
  starts[-1] = 0;
  find(rule, words.text, blocks, starts, others);
  list_words(seams, blocks, starts, words);
}

void cut_at_seams(const Seams& seams, Bytes text, Words& words) {
  const size_t blocks = text.size() / 64 + 1;
  words.start(text);
  u64* const starts = words.masks.room_for(blocks);
  std::fill_n(starts, blocks, 0);
  starts[0] = 1;
  list_words(&seams, blocks, starts, words);
}
