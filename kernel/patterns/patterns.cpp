// The loops here have no branches, so that compilers vectorize them.
#include "patterns/patterns.h"

#include "simd/backend.h"

namespace toksmith {
namespace {

using Flag = std::int8_t;

u16 all_if(bool condition) { return condition ? 0xFFFF : 0; }

}  // namespace

Patterns::Step::Step(const Image& image)
    : matcher(image.kind() == "automaton" ? make_automaton(image) : make_backtracker(image)),
      cuts_before(all_if(image.setting("cuts_before"))),
      cuts_between(all_if(image.setting("cuts_between"))),
      cuts_after(all_if(image.setting("cuts_after"))),
      drops_matches(image.setting("drops_matches")),
      drops_gaps(image.setting("drops_gaps")) {}

// An empty match cuts, whatever the behavior.
void Patterns::Step::cut(Characters& text) const {
  const u16* const states = text.states.data();
  Flag* const joined = text.joined.data();
  const u16 before = cuts_before, between = cuts_between, after = cuts_after;
  for (size_t i = 1, count = text.count; i < count; ++i) {
    const u16 starts = states[i], is = states[i] / kIsMatched, was = states[i - 1] / kIsMatched;
    const auto cuts = static_cast<u16>((starts & (~is | (~was & before) | (was & between))) |
                                       (~is & was & after));
    joined[i] &= static_cast<Flag>((cuts & 1) - 1);
  }
}

void Patterns::Step::drop(Characters& text) const {
  const u16* const states = text.states.data();
  Flag* const dropped = text.dropped.data();
  const u16 kept = drops_gaps ? kIsMatched : 0;
  for (size_t i = 0, count = text.count; i < count; ++i)
    dropped[i] |= static_cast<Flag>((states[i] & kIsMatched) ^ kept);
}

Patterns::Patterns(const Image& image)
    : kinds_(image, "kinds"),
      kind_count_(image.setting("kind_count")),
      has_echo_(image.setting("has_echo")),
      verdicts_(image.table<Verdict>("verdicts")),
      needs_codes_(has_echo_) {
  for (u32 i = 0; i < image.setting("count"); ++i) {
    const Step& step = steps_.emplace_back(image.within(std::to_string(i)));
    needs_codes_ |= step.matcher->needs_codes();
    drops_ |= step.drops_matches || step.drops_gaps;
  }
}

void Patterns::read(Bytes original, Characters& text, Words& words) const {
  words.start(original);
  backend().read_kinds(kinds_, words.text, text);
  Flag* const joined = text.room_in(text.joined);
  std::memset(joined, Characters::kJoined, text.count);
  joined[0] = joined[text.count] = 0;
  if (!needs_codes_) return;

  char32_t* const codes = text.room_in(text.codes);
  for (size_t i = 0, at = 0; at < original.size(); ++i) {
    const Character character = decode_utf8(load<u32>(&words.text[at]));
    codes[i] = character.code;
    at += character.size;
  }
  u8* const symbols = text.symbols.data();
  const auto added = static_cast<u8>(has_echo_ ? kind_count_ : 0);
  for (size_t i = 1, count = text.count; i < count; ++i)
    symbols[i] += codes[i] == codes[i - 1] ? added : u8{0};
}

void Patterns::cut(Bytes original, const Seams* seams, const Poll& poll, Characters& text,
                   Words& words) const {
  read(original, text, words);
  Flag* const dropped = drops_ ? text.room_in(text.dropped) : nullptr;
  if (drops_) std::memset(dropped, 0, text.count);
  for (const Step& step : steps_) {
    step.matcher->match(text, poll);
    step.cut(text);
    if (step.drops_matches || step.drops_gaps) step.drop(text);
  }
  Flag* const joined = text.joined.data();
  const size_t count = text.count;
  if (!drops_ || !std::memchr(dropped, kIsMatched, count))
    return backend().list_marked(text, joined, nullptr, seams, words);

  // Words start and end only at the cuts that have a kept character on that side.
  Flag* const ends = reinterpret_cast<Flag*>(text.symbols.data());
  ends[0] = dropped[count] = 1;
  for (size_t i = 0; i < count; ++i) ends[i + 1] = joined[i + 1] | dropped[i];
  for (size_t i = 0; i <= count; ++i) joined[i] |= dropped[i];
  backend().list_marked(text, joined, ends, seams, words);
}

void Patterns::find(Bytes original, Characters& text, Words& matches) const {
  read(original, text, matches);
  steps_[0].matcher->match(text, [] {});
  const u16* const states = text.states.data();
  Flag *const starts = text.joined.data(), *const ends = text.room_in(text.dropped);
  const size_t count = text.count;
  for (size_t i = 0; i <= count; ++i) starts[i] = ~states[i] & kStartsMatch;
  ends[0] = (states[0] & 3) != kStartsMatch;
  for (size_t i = 1; i <= count; ++i) {
    const u16 event = states[i] & 3, was = states[i - 1] & kIsMatched;
    ends[i] = (event != kStartsMatch) & ((was == 0) | (event == kIsMatched));
  }
  backend().list_marked(text, starts, ends, nullptr, matches);
}

}  // namespace toksmith
