#include "normalizers/nfc.h"

#include "simd/backend.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

// Every character below U+0300, whose first byte this is, is stable.
constexpr u8 kFirstUnstableByte = 0xCC;

// Hangul syllables compose by arithmetic, from a lead, a vowel and perhaps a trail.
constexpr char32_t kSyllable = 0xAC00, kLead = 0x1100, kVowel = 0x1161, kNoTrail = 0x11A7;
constexpr char32_t kLeads = 19, kVowels = 21, kTrails = 28;

size_t count_characters(Bytes text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

// Characters are paired off from the left while that is plain; any rest is replaced as a whole.
void align(Bytes text, Range original, Bytes normal, Range rewritten, Alignment& alignment) {
  const bool one_for_one =
      count_characters(slice(text, original)) == count_characters(slice(normal, rewritten));
  while (original.size() > 0) {
    const Character before = character_at(text, original.start),
                    after = character_at(normal, rewritten.start);
    if (before.code != after.code) {
      if (!one_for_one) return alignment.replaced(original, rewritten);
      alignment.replaced({original.start, original.start + before.size},
                         {rewritten.start, rewritten.start + after.size});
    }
    original.start += before.size;
    rewritten.start += after.size;
  }
}

}  // namespace

Nfc::Nfc(const Image& image)
    : properties_(image, "properties"),
      decompositions_(image.table<Decomposition>("decompositions")),
      compositions_(image.table<Composition>("compositions")) {}

Bytes Nfc::rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const {
  std::vector<char32_t> codes;
  size_t copied = 0;
  for (Range suspect = next_suspect(text, 0); suspect.size() > 0;
       suspect = next_suspect(text, suspect.end)) {
    scratch.append(slice(text, {copied, suspect.start}));
    const size_t start = scratch.size();
    normalize(slice(text, suspect), codes, scratch);
    copied = suspect.end;
    if (alignment) align(text, suspect, scratch, {start, scratch.size()}, *alignment);
  }
  if (copied == 0) return text;
  scratch.append(text.subspan(copied));
  return scratch;
}

// The next stretch between stable characters that fails the quick check, or an empty range.
Range Nfc::next_suspect(Bytes text, size_t from) const {
  u8 previous_class = 0;
  size_t at = from;
  while (true) {
    if (at < text.size() && text[at] < kFirstUnstableByte) {
      at = backend().find_at_least(text, at, kFirstUnstableByte);
      previous_class = 0;
    }
    if (at == text.size()) return {at, at};
    const Character character = character_at(text, at);
    const u8 property = properties_[character.code];
    if (property != 0 && (property >= kMayChange || property < previous_class)) break;
    previous_class = property;
    at += character.size;
  }
  Range suspect{at, at};
  while (suspect.start > from) {
    const Character character = character_before(text, suspect.start);
    if (!character.is_invalid()) suspect.start -= character.size;
    if (is_stable(character.code)) break;
  }
  while (suspect.end < text.size()) {
    const Character character = character_at(text, suspect.end);
    if (is_stable(character.code)) break;
    suspect.end += character.size;
  }
  return suspect;
}

void Nfc::normalize(Bytes sequence, std::vector<char32_t>& codes, Buffer<u8>& out) const {
  codes.clear();
  for (size_t at = 0; at < sequence.size();) {
    const Character character = character_at(sequence, at);
    decompose(character.code, codes);
    at += character.size;
  }
  reorder(codes);
  compose(codes);
  u8* end = out.room_for(4 * codes.size());
  for (char32_t code : codes) end = write_utf8(code, end);
  out.end_at(end);
}

// Hangul syllables stay whole: their parts would only compose again.
void Nfc::decompose(char32_t code, std::vector<char32_t>& codes) const {
  const auto found = std::ranges::lower_bound(decompositions_, code, {}, &Decomposition::code);
  if (found == decompositions_.end() || found->code != code) return codes.push_back(code);
  for (char32_t part : found->parts) {
    if (part != 0) codes.push_back(part);
  }
}

void Nfc::reorder(std::vector<char32_t>& codes) const {
  const auto class_of = [&](char32_t code) { return combining_class(code); };
  for (auto start = codes.begin(); start != codes.end();) {
    const auto end = std::ranges::find(start, codes.end(), 0, class_of);
    if (end - start > 1) std::ranges::stable_sort(start, end, {}, class_of);
    start = end == codes.end() ? end : end + 1;
  }
}

// A character joins the last starter, unless one of its own class or a higher one lies between.
void Nfc::compose(std::vector<char32_t>& codes) const {
  char32_t* starter = nullptr;
  char32_t* out = codes.data();
  for (const char32_t code : codes) {
    const u8 own_class = combining_class(code);
    if (starter && (out - 1 == starter || combining_class(out[-1]) < own_class)) {
      if (const char32_t joined = composite(*starter, code)) {
        *starter = joined;
        continue;
      }
    }
    if (own_class == 0) starter = out;
    *out++ = code;
  }
  codes.resize(static_cast<size_t>(out - codes.data()));
}

// Returns 0 if there is none.
char32_t Nfc::composite(char32_t first, char32_t second) const {
  if (first - kLead < kLeads && second - kVowel < kVowels) {
    return kSyllable + ((first - kLead) * kVowels + (second - kVowel)) * kTrails;
  }
  if (first - kSyllable < kLeads * kVowels * kTrails && (first - kSyllable) % kTrails == 0 &&
      second > kNoTrail && second < kNoTrail + kTrails) {
    return first + (second - kNoTrail);
  }
  const auto parts = [](const Composition& row) { return std::pair(row.first, row.second); };
  const auto found = std::ranges::lower_bound(compositions_, std::pair(first, second), {}, parts);
  const bool exists = found != compositions_.end() && parts(*found) == std::pair(first, second);
  return exists ? found->composite : 0;
}

}  // namespace toksmith
