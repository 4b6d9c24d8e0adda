// Turns text into one mask for each class of character, 64 bytes at a time.

// Bit `i` is for byte `i` of the block. Every byte of a character has that character's class.
struct Masks {
  u64 letter, digit, blank, newline, punctuation, upper, lower, isolated;
  u64 space, apostrophe, slash;
  u64 ascii, continuation;
  u64 inside;  // the bytes that are not past the text's end
};

template <Family kFamily>
class Classifier {
 public:
  Classifier(const ScanRule& rule, Bytes padded_text)
      : classes_(rule.classes), text_(padded_text), tail_has_slash_(rule.tail_has_slash) {}

  // Blocks must be asked for in order.
  TOKSMITH_INLINE Masks block(size_t base) {
    const Block bytes(text_.data() + base);
    Masks is{};
    is.inside = low_bits(text_.size() - base);
    is.ascii = ~bytes.has(0x80) & is.inside;
    is.upper = bytes.between('A', 'Z');
    is.lower = bytes.between('a', 'z');
    is.letter = is.upper | is.lower;
    is.digit = bytes.between('0', '9');
    is.space = bytes.equal(' ');
    is.newline = bytes.equal('\n') | bytes.equal('\r');
    is.blank = (is.space | bytes.between('\t', '\r')) & ~is.newline;
    is.apostrophe = bytes.equal('\'');
    is.slash = bytes.equal('/');
    const u64 symbols = kFamily == Family::kStrict ? bytes.between('!', '~') : is.ascii;
    is.punctuation = symbols & ~(is.letter | is.digit | is.blank | is.newline);

    if (const u64 wide = is.inside & ~is.ascii) [[unlikely]] {
      u8 looked_up[64 + 4];
      is.continuation = wide & ~look_up(base, wide, looked_up);
      const Block classes(looked_up);
      is.letter |= wide & classes.has(kLetter);
      is.digit |= wide & classes.has(kDigit);
      is.blank |= wide & classes.has(kBlank);
      is.punctuation |= wide & classes.has(kPunctuation);
      is.upper |= wide & classes.has(kUpper);
      is.lower |= wide & classes.has(kLower);
      is.isolated = wide & classes.has(kIsolated);
    }
    return is;
  }

 private:
  // Writes the class of each byte in `wide`, and returns those that start a character.
  TOKSMITH_NOINLINE u64 look_up(size_t base, u64 wide, u8* out) {
    const CodeTable classes = classes_;
    const u8* const bytes = text_.data() + base;
    std::memset(out, last_class_, 64);  // the last character may reach into this block
    if (last_end_ > base) wide &= ~low_bits(last_end_ - base);
    u64 heads = 0;
    u8 own_class = last_class_;
    size_t end = 0;
    while (wide) {
      const size_t at = std::countr_zero(wide);
      const Character character = decode_utf8(load<u32>(bytes + at));
      own_class = classes[character.code];
      if (kFamily == Family::kCased && own_class == kMark) {
        own_class = resolve_mark({base + at, base + at + character.size});
      }
      store<u32>(out + at, own_class * 0x01010101u);
      heads |= u64{1} << at;
      wide &= ~(((u64{1} << character.size) - 1) << at);
      end = at + character.size;
    }
    last_end_ = base + end;
    last_class_ = own_class;
    return heads;
  }

  // A mark is a letter, unless a run of punctuation is under way and takes it. One punctuation
  // character alone is no such run: it becomes the prefix of the mark's word.
  u8 resolve_mark(Range mark) {
    if (mark.start == 0) return kLetter;
    if (mark.start != taken_until_) {
      const size_t start = mark.start - character_before(text_, mark.start).size;
      const bool in_run =
          is_in_run(mark.start) && start > 0 && (text_[start - 1] == ' ' || is_in_run(start));
      if (!in_run) return kLetter;
    }
    taken_until_ = mark.end;
    return kPunctuation;
  }

  // Whether the character that ends at `end` is punctuation, and not a slash in a run's tail.
  bool is_in_run(size_t end) const {
    if (!is_punctuation(end)) return false;
    bool newline = false;
    for (; end > 0; --end) {
      if (newline && is_punctuation(end)) return false;
      const u8 byte = text_[end - 1];
      newline = byte == '\n' || byte == '\r';
      if (!newline && !(byte == '/' && tail_has_slash_)) break;
    }
    return true;
  }

  bool is_punctuation(size_t end) const {
    return end == taken_until_ || classes_[character_before(text_, end).code] == kPunctuation;
  }

  const CodeTable classes_;
  const Bytes text_;
  const bool tail_has_slash_;
  size_t last_end_ = 0;  // of the last character that was looked up
  u8 last_class_ = 0;
  size_t taken_until_ = 0;  // the end of the last mark that counts as punctuation
};
