// Looks up the characters of a text in a CodeTable, 64 bytes at a time.

// The positions of a block's set bits, for a `for` loop.
struct Positions {
  u64 mask;
  size_t base = 0;

  Positions begin() const { return *this; }
  u64 end() const { return 0; }
  bool operator!=(u64 end) const { return mask != end; }
  size_t operator*() const { return base + std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
};

// Given the first two bytes of characters of three, those that lie in a range of whole blocks.
TOKSMITH_INLINE u64 among_codes(const Block& first, const Block& second, Range codes) {
  const auto lead = [](size_t code) { return static_cast<u8>(0xE0 | code >> 12); };
  const auto next = [](size_t code) { return static_cast<u8>(0x80 | (code >> 6 & 0x3F)); };
  return first.between(lead(codes.start) + 1, lead(codes.end) - 1) |
         (first.equal(lead(codes.start)) & second.between(next(codes.start), 0xBF)) |
         (first.equal(lead(codes.end)) & second.between(0x80, next(codes.end) - 1));
}

// For the characters that are not ASCII. Each of a character's bytes gets its value.
class WideLookUp {
 public:
  explicit WideLookUp(const CodeTable& table) : table_(table) {}

  // Takes the blocks that have such bytes, which `wide` marks, in order. Returns those among them
  // that continue a character.
  TOKSMITH_NOINLINE u64 read(const u8* bytes, u64 wide) {
    const CodeTable table = table_;
    const Block first(bytes), second(bytes + 1), third(bytes + 2);
    const u64 goes_on = second.between(0x80, 0xBF), is_high = second.has(0x20);
    const u64 twos = first.between(0xC2, 0xDF) & goes_on;
    const u64 threes = first.between(0xE0, 0xEF) & goes_on & third.between(0x80, 0xBF) &
                       ~(first.equal(0xE0) & ~is_high) & ~(first.equal(0xED) & is_high);
    u64 continuation = overhang_ | (twos | threes) << 1 | threes << 2;

    // Every byte starts with the value of the ideographs, so most of those need no look-up.
    const u32 han = table.han() * 0x01010101u;
    const auto hung = static_cast<u32>(low_bits(8 * std::countr_one(overhang_)));
    const u32 opening = (load<u32>(values_ + 64) & hung) | (han & ~hung);
    std::memset(values_, table.han(), sizeof values_);
    store(values_, opening);
    overhang_ = (twos | threes) >> 63 | threes >> 62;
    u64 others = threes;
    if (threes && table.is_han_alike()) others &= ~among_codes(first, second, CodeTable::kHan);
    if (threes && table.is_hangul_alike())
      others &= ~among_codes(first, second, CodeTable::kHangul);

    // Each loop mends what the one before wrote too far.
    for (const size_t at : Positions{others}) {
      const u32 three = load<u32>(bytes + at);
      const u8 value = table.at((three & 0x0F) << 6 | (three >> 8 & 0x3F), three >> 16 & 0x3F);
      store<u32>(values_ + at, value * 0x010101u | han << 24);
    }
    for (const size_t at : Positions{twos})
      store(values_ + at,
            static_cast<u16>(table.at(bytes[at] & 0x1F, bytes[at + 1] & 0x3F) * 0x0101));
    for (u64 rest = wide & ~(twos | threes | continuation); rest;
         rest &= (rest - 1) & ~continuation) {
      const size_t at = std::countr_zero(rest);
      const Character character = decode_utf8(load<u32>(bytes + at));
      std::memset(values_ + at, table[character.code], character.size);
      continuation |= (low_bits(character.size) - 1) << at;
      if (at + character.size > 64) overhang_ = low_bits(at + character.size - 64);
    }
    return continuation;
  }

  // Of the block that was read last. Only those of its wide bytes mean anything.
  Block values() const { return Block(values_); }

 private:
  const CodeTable table_;
  u64 overhang_ = 0;  // the next block's bytes that belong to this one's last character
  alignas(64) u8 values_[64 + 4] = {};
};

// For all characters.
class LookUp {
 public:
  struct Values {
    Block narrow, others;
    u64 wide, continuation;

    u64 has(u8 bit) const { return (narrow.has(bit) & ~wide) | (others.has(bit) & wide); }
    u64 are_zero() const { return (narrow.equal(0) & ~wide) | (others.equal(0) & wide); }
  };

  explicit LookUp(const CodeTable& table) : ascii_(table.ascii()), wide_(table) {}

  // Takes the blocks of a padded text in order.
  TOKSMITH_INLINE Values read(const u8* bytes) {
    const Block block(bytes);
    const u64 wide = block.has(0x80), continuation = wide ? wide_.read(bytes, wide) : 0;
    return {block.translated(ascii_), wide_.values(), wide, continuation};
  }

 private:
  const u8* const ascii_;
  WideLookUp wide_;
};
