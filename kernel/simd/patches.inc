// The parts of the scanner's rules that are rare, or that mask arithmetic can't say. Each edits
// the text's mask of word starts around one position.

class Patches {
 public:
  Patches(const ScanRule& rule, Bytes padded_text, u64* starts)
      : rule_(rule), text_(padded_text), starts_(starts) {}

  // The character that ends at `end` starts a word.
  void start_before(size_t end) { set(end - character_before(text_, end).size); }

  // The word that seemed to start last before `end` doesn't.
  void cancel_last_start(size_t end) {
    do --end;
    while (!(starts_[end / 64] >> end % 64 & 1));
    clear(end);
  }

  // The capitals that end at `end` are a word.
  void start_capitals(size_t end) {
    while (true) {
      const Character character = character_before(text_, end);
      if (!(rule_.classes[character.code] & kUpper)) return set(end);
      end -= character.size;
    }
  }

  // Cuts the run of digits into groups, if the digit at `at` is its first that is not ASCII.
  void group_digits(size_t at) {
    if (at < digits_end_) return;
    while (at > 0 && text_[at - 1] >= '0' && text_[at - 1] <= '9') --at;
    for (u32 left = rule_.digit_group; at < text_.size(); --left) {
      const Character character = character_at(text_, at);
      if (!(rule_.classes[character.code] & kDigit)) return;
      if (left == 0) {
        set(at);
        left = rule_.digit_group;
      }
      digits_end_ = at += character.size;
    }
  }

  // The apostrophe at `at` starts a word. If it is a contraction's, that is all of the word.
  void take_contraction(size_t at) {
    const size_t end = contraction_end(at);
    if (end == at) return;
    clear(at + 1);
    set(end);
  }

  // The apostrophe at `at` follows a letter. A word takes one contraction, and ends with it.
  void take_suffix(size_t at) {
    const size_t end = contraction_end(at);
    if (end == at || at == suffix_end_) return;
    for (size_t i = at; i < end; ++i) clear(i);
    set(suffix_end_ = end);

    // The next word has had no lower-case letter yet, so capitals after caseless letters leave it
    // only if nothing follows them.
    const size_t capitals = skip(end, kLetter | kUpper | kLower, kLetter);
    const size_t rest = skip(capitals, kUpper, kUpper);
    if (end < capitals && capitals < rest && is_letter(rest)) clear(capitals);
  }

 private:
  void set(size_t at) { starts_[at / 64] |= u64{1} << at % 64; }
  void clear(size_t at) { starts_[at / 64] &= ~(u64{1} << at % 64); }

  bool is_letter(size_t at) const { return rule_.classes[character_at(text_, at).code] & kLetter; }

  // Passes the characters whose class, under `mask`, is `wanted`.
  size_t skip(size_t at, u8 mask, u8 wanted) const {
    while (at < text_.size()) {
      const Character character = character_at(text_, at);
      if ((rule_.classes[character.code] & mask) != wanted) break;
      at += character.size;
    }
    return at;
  }

  // The end of 's, 't, 'm, 'd, 're, 've or 'll, or else `at`.
  size_t contraction_end(size_t at) const {
    constexpr auto two = [](u8 first, u8 second) { return first | second << 8; };
    const bool any_case = rule_.contractions == Contractions::kAnyCase;
    const u16 next = load<u16>(text_.data() + at + 1);
    const int letters = any_case ? next | 0x2020 : next;
    const u8 first = static_cast<u8>(letters);
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return at + 2;
    if (letters == two('r', 'e') || letters == two('v', 'e') || letters == two('l', 'l'))
      return at + 3;
    return any_case && next == two(0xC5, 0xBF) ? at + 3 : at;  // U+017F, the long s, folds to s
  }

  const ScanRule& rule_;
  const Bytes text_;
  u64* const starts_;
  size_t suffix_end_ = 0, digits_end_ = 0;
};
