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
      : classes_(rule.classes),
        wide_(rule.classes),
        text_(padded_text),
        tail_has_slash_(rule.tail_has_slash) {}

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
      is.continuation = wide_.read(text_.data() + base, wide);
      const Block classes = wide_.values();
      is.letter |= wide & classes.has(kLetter);
      is.digit |= wide & classes.has(kDigit);
      is.blank |= wide & classes.has(kBlank);
      is.punctuation |= wide & classes.has(kPunctuation);
      is.upper |= wide & classes.has(kUpper);
      is.lower |= wide & classes.has(kLower);
      is.isolated = wide & classes.has(kIsolated);
      if (const u64 marks = is.letter & is.punctuation; kFamily == Family::kCased && marks) {
        const u64 taken = taken_marks(base, marks & ~is.continuation, is.punctuation & ~marks);
        is.punctuation = (is.punctuation & ~marks) | taken;
        is.letter &= ~taken;
      }
    }
    return is;
  }

 private:
  // A mark is a letter, unless a run of punctuation is under way and takes it.
  TOKSMITH_NOINLINE u64 taken_marks(size_t base, u64 heads, u64 punctuation) {
    u64 taken = taken_until_ > base ? low_bits(taken_until_ - base) : 0;
    while (const u64 doubtful = heads & ((punctuation | taken) << 1 | 1)) {
      const size_t at = std::countr_zero(doubtful), size = character_at(text_, base + at).size;
      heads &= ~low_bits(at + 1);
      if (!is_taken(base + at)) continue;
      taken |= low_bits(size) << at;
      taken_until_ = base + at + size;
    }
    return taken;
  }

  // One punctuation character alone is no run: it becomes the prefix of the mark's word.
  bool is_taken(size_t mark) const {
    if (mark == 0) return false;
    if (mark == taken_until_) return true;
    const size_t start = mark - character_before(text_, mark).size;
    return is_in_run(mark) && start > 0 && (text_[start - 1] == ' ' || is_in_run(start));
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
  WideLookUp wide_;
  const Bytes text_;
  const bool tail_has_slash_;
  size_t taken_until_ = 0;  // the end of the last mark that counts as punctuation
};
