// The loops that rewriters share.

u32* find_flagged(const CodeTable& table, Bytes padded_text, u8 if_doubled, u32* out) {
  LookUp look_up(table);
  const u64 heeds_doubles = if_doubled ? ~u64{0} : 0;
  for (size_t base = 0; base < padded_text.size(); base += 64) {
    const u8* const bytes = &padded_text[base];
    const LookUp::Values values = look_up.read(bytes);
    const u64 doubled = Block(bytes).equal(if_doubled) & Block(bytes + 1).equal(if_doubled);
    const u64 flagged = (~(values.are_zero() | values.continuation) | (doubled & heeds_doubles)) &
                        low_bits(padded_text.size() - base);
    if (flagged) out = write_positions(flagged, static_cast<u32>(base), out);
  }
  return out;
}

void translate(Bytes text, size_t size, const u8* table, u8* out) {
  for (size_t at = 0; at < size; at += 64) block_at(text, at).translated(table).store(out + at);
}

// What follows a match is copied as if there were no other; the next match then overwrites it.
u8* replace_byte(Bytes text, u8 old, Bytes content, u8* out) {
  u8 replacement[4] = {}, last[128];
  std::ranges::copy(content, replacement);
  for (size_t base = 0; base < text.size(); base += 64) {
    const u8* bytes = &text[base];
    const size_t left = text.size() - base;
    if (left < sizeof last) {
      std::memset(last, 0, sizeof last);
      bytes = static_cast<const u8*>(std::memcpy(last, bytes, left));
    }
    std::memcpy(out, bytes, 64);
    for (const size_t at : Positions{Block(bytes).equal(old) & low_bits(left)}) {
      std::memcpy(out + at, replacement, sizeof replacement);
      out += content.size() - 1;
      std::memcpy(out + at + 1, bytes + at + 1, 64);
    }
    out += std::min<size_t>(left, 64);
  }
  return out;
}
