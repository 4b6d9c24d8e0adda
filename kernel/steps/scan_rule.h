// A split pattern of one of the known families, as parameters. `_engine/patterns/scan_rule.py`
// derives them, and `simd/scanner.inc` runs them.
#pragma once

#include "steps/cutter.h"
#include "text/code_table.h"
#include "text/utf8.h"

namespace toksmith {

// What a pattern makes of a character. They come from a table, but a pattern's for ASCII are fixed.
enum Class : u8 {
  kLetter = 1,
  kDigit = 2,
  kBlank = 4,  // whitespace other than CR and LF
  kNewline = 8,
  kPunctuation = 16,
  kUpper = 32,
  kLower = 64,
  kIsolated = 128,  // a run of these is split off first, and then scanned as a text of its own

  kMark = kLetter | kPunctuation,  // in the cased family, either, by what precedes it

  // In the family of runs, which drops blanks, and cuts between letters and the rest.
  kOpens = kUpper,   // a word starts with it
  kCloses = kLower,  // a word ends with it
};

// The families differ in what a run of letters takes with it.
enum class Family : u32 {
  kSpaced,    // GPT-2: a space before it, as runs of digits and punctuation do
  kPrefixed,  // Llama 3: any one character before it but a digit or a newline
  kCased,     // o200k: the same, and a contraction after it; a capital ends it
  kStrict,    // DeepSeek: punctuation before it only if all is ASCII
  kRuns,      // BERT, Metaspace: nothing; the classes alone say where words end
};

enum class Contractions : u32 { kNone, kLowerCase, kAnyCase };

struct ScanRule {
  explicit ScanRule(const Image& image)
      : classes(image, "classes"),
        family(Family{image.setting("family")}),
        contractions(Contractions{image.setting("contractions")}),
        digit_group(image.setting("digit_group")),
        isolates_digits(image.setting("isolates_digits")),
        tail_has_slash(image.setting("tail_has_slash")),
        keeps_last_whitespace(image.setting("keeps_last_whitespace")) {}

  // Whether a text can be cut between two characters, whatever surrounds them, and the two parts
  // be scanned apart. No pattern looks behind, so it is enough that a word must end here, and
  // that the left part doesn't end in whitespace that looks ahead.
  bool can_cut(char32_t left, char32_t right) const {
    const u8 before = classes[left], after = classes[right];
    if (family == Family::kRuns)
      return before & (kBlank | kCloses) || after & (kBlank | kOpens) || (before ^ after) & kLetter;
    const bool spaced = family == Family::kSpaced;  // then a newline is like any other whitespace
    if (before & kNewline) return !spaced && !(after & (kBlank | kNewline)) && right != '/';
    if (before & kBlank) return false;
    if (after & kBlank || (spaced && after & kNewline)) return true;
    if (before & kDigit) return !(after & kDigit);
    return (before & kMark) == kLetter && !(after & kLetter) && right != '\'';
  }

  Verdict between(char32_t left, char32_t right) const {
    return can_cut(left, right) ? Verdict::kSafe : Verdict::kUnsafe;
  }

  CodeTable classes;
  Family family;
  Contractions contractions;
  u32 digit_group;             // the most digits in a word; 0 for any number
  bool isolates_digits;        // a run of digits is split off first
  bool tail_has_slash;         // "/" goes with the newlines that follow punctuation
  bool keeps_last_whitespace;  // whitespace that ends the text is not cut after a newline
};

}  // namespace toksmith
