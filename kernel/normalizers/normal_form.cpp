#include "normalizers/normal_form.h"

#include "text/editor.h"

namespace toksmith {
namespace {

// Hangul syllables compose by arithmetic, from a lead, a vowel and perhaps a trail.
constexpr char32_t kSyllable = 0xAC00, kLead = 0x1100, kVowel = 0x1161, kNoTrail = 0x11A7;
constexpr char32_t kLeads = 19, kVowels = 21, kTrails = 28;

bool is_syllable(char32_t code) { return code - kSyllable < kLeads * kVowels * kTrails; }

Bytes spell_syllable(char32_t code, u8 (&out)[9]) {
  const char32_t number = code - kSyllable;
  write_utf8(kLead + number / kTrails / kVowels, out);
  write_utf8(kVowel + number / kTrails % kVowels, out + 3);
  write_utf8(kNoTrail + number % kTrails, out + 6);
  return Bytes(out).first(number % kTrails != 0 ? 9 : 6);
}

template <class Visit>
void for_each_code(Bytes text, Visit visit) {
  for (size_t at = 0; at < text.size();) {
    const Character character = character_at(text, at);
    visit(character.code);
    at += character.size;
  }
}

}  // namespace

NormalForm::NormalForm(const Image& image)
    : composed_(image.setting("composed")),
      first_unstable_byte_(static_cast<u8>(image.setting("first_unstable_byte"))),
      properties_(image, "properties"),
      parts_(image.within("parts")),
      compositions_(image.table<Composition>("compositions")) {}

Bytes NormalForm::rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const {
  if (backend().find_at_least(text, 0, first_unstable_byte_) == text.size()) return text;
  Editor editor(text, scratch, alignment);
  Flagged flagged(properties_, text);
  std::vector<char32_t> codes;
  std::vector<u8> normal;
  for (Range suspect = next_suspect(text, 0, flagged); suspect.size() > 0;
       suspect = next_suspect(text, suspect.end, flagged)) {
    // A lone character, as most are, has its parts in order already.
    const Character first = character_at(text, suspect.start);
    if (u8 letters[9]; !composed_ && first.size == suspect.size()) {
      const Bytes parts =
          is_syllable(first.code) ? spell_syllable(first.code, letters) : parts_[first.code];
      if (!parts.empty()) editor.respell(suspect, parts);
      continue;
    }
    codes.clear();
    decompose(slice(text, suspect), codes);
    reorder(codes);
    if (composed_) compose(codes);
    if (normal.size() < 4 * codes.size()) normal.resize(4 * codes.size());
    u8* end = normal.data();
    for (const char32_t code : codes) end = write_utf8(code, end);
    editor.respell(suspect, {normal.data(), end});
  }
  return editor.finish();
}

// The next stretch between fresh starts that fails the quick check, or an empty range.
Range NormalForm::next_suspect(Bytes text, size_t from, Flagged& flagged) const {
  u8 previous_class = 0;
  Range suspect{from, from};
  for (size_t& at = suspect.end;;) {
    if (const size_t next = flagged.next(at); next > at) {
      at = next;
      previous_class = 0;
    }
    if (at == text.size()) return {at, at};
    const Character character = character_at(text, at);
    const u8 property = properties_[character.code], own_class = property & kClass;
    suspect.start = at;
    at += character.size;
    if (property & kMayChange || own_class < previous_class) break;
    previous_class = own_class;
  }
  while (suspect.start > from && !starts_afresh(text, suspect.start)) {
    const Character character = character_before(text, suspect.start);
    if (character.is_invalid()) break;
    suspect.start -= character.size;
  }
  while (suspect.end < text.size() && !starts_afresh(text, suspect.end))
    suspect.end += character_at(text, suspect.end).size;
  return suspect;
}

void NormalForm::decompose(Bytes sequence, std::vector<char32_t>& codes) const {
  for_each_code(sequence, [&](char32_t code) {
    u8 letters[9];
    const Bytes parts = is_syllable(code) ? spell_syllable(code, letters) : parts_[code];
    if (parts.empty()) return codes.push_back(code);
    for_each_code(parts, [&](char32_t part) { codes.push_back(part); });
  });
}

void NormalForm::reorder(std::vector<char32_t>& codes) const {
  const auto class_of = [&](char32_t code) { return combining_class(code); };
  for (auto start = codes.begin(); start != codes.end();) {
    const auto end = std::ranges::find(start, codes.end(), 0, class_of);
    if (end - start > 1) std::ranges::stable_sort(start, end, {}, class_of);
    start = end == codes.end() ? end : end + 1;
  }
}

// A character joins the last starter, unless one of its own class or a higher one lies between.
void NormalForm::compose(std::vector<char32_t>& codes) const {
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
char32_t NormalForm::composite(char32_t first, char32_t second) const {
  if (first - kLead < kLeads && second - kVowel < kVowels) {
    return kSyllable + ((first - kLead) * kVowels + (second - kVowel)) * kTrails;
  }
  if (is_syllable(first) && (first - kSyllable) % kTrails == 0 && second > kNoTrail &&
      second < kNoTrail + kTrails) {
    return first + (second - kNoTrail);
  }
  const auto parts = [](const Composition& row) { return std::pair(row.first, row.second); };
  const auto found = std::ranges::lower_bound(compositions_, std::pair(first, second), {}, parts);
  const bool exists = found != compositions_.end() && parts(*found) == std::pair(first, second);
  return exists ? found->composite : 0;
}

}  // namespace toksmith
