// Takes a text from its bytes to an item for each character, for patterns, and their words back.

void read_kinds(const CodeTable& table, Bytes text, Characters& out) {
  const size_t blocks = text.size() / 64 + 1;
  u64* const heads = out.heads.room_for(blocks);
  u8* kinds = out.symbols.room_for(text.size() + 65);
  WideLookUp look_up(table);
  for (size_t i = 0; i < blocks; ++i) {
    const u8* const bytes = text.data() + 64 * i;
    const Block block(bytes);
    const u64 wide = block.has(0x80);
    heads[i] = low_bits(text.size() + 1 - 64 * i);
    if (wide == 0) [[likely]] {
      block.translated(table.ascii()).store(kinds);
      kinds += std::popcount(heads[i]);
      continue;
    }
    u8 both[2][64];
    heads[i] &= ~look_up.read(bytes, wide);
    block.translated(table.ascii()).store(both[0]);
    look_up.values().store(both[1]);
    for (const size_t at : Positions{heads[i]}) *kinds++ = both[wide >> at & 1][at];
  }
  out.count = static_cast<size_t>(kinds - out.symbols.data()) - 1;
}

// Sets the bit of each character's first byte where its flag is 0.
void mark_bytes(std::span<const u64> heads, const std::int8_t* flags, u64* masks) {
  for (const u64 head : heads) {
    u64 marked = Block(reinterpret_cast<const u8*>(flags)).equal(0), mask = 0;
    flags += std::popcount(head);
    if ((head & (head + 1)) == 0) [[likely]] {
      mask = marked & head;
    } else {
      for (u64 rest = head; rest; rest &= rest - 1, marked >>= 1)
        mask |= rest & (0 - rest) & (0 - (marked & 1));
    }
    *masks++ = mask;
  }
}

void list_marked(const Characters& text, const std::int8_t* start_flags,
                 const std::int8_t* end_flags, const Seams* seams, Words& words) {
  const std::span heads(text.heads.data(), words.text.size() / 64 + 1);
  u64* const starts = words.masks.room_for(2 * heads.size());
  mark_bytes(heads, start_flags, starts);
  if (!end_flags) return list_words(seams, heads.size(), starts, words);
  mark_bytes(heads, end_flags, starts + heads.size());
  if (seams) add_seams(*seams, words, heads.size(), starts, starts + heads.size());
  list_apart(heads.size(), starts, starts + heads.size(), words);
}
