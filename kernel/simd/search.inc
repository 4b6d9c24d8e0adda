// Searches through a caller's text, which has no padding to read past.

// The 64 bytes from `at`, with zeros for those past the end.
TOKSMITH_INLINE Block block_at(Bytes text, size_t at) {
  if (at + 64 <= text.size()) [[likely]]
    return Block(&text[at]);
  u8 padded[64] = {};
  std::memcpy(padded, text.data() + at, text.size() - at);
  return Block(padded);
}

size_t find_at_least(Bytes text, size_t from, u8 least) {
  for (size_t at = from; at < text.size(); at += 64) {
    const Block block = block_at(text, at);
    if (!block.has(0x80)) continue;
    if (const u64 found = block.between(least, 0xFF)) return at + std::countr_zero(found);
  }
  return text.size();
}

TOKSMITH_INLINE u64 among(const Block& block, Bytes values) {
  u64 found = values.empty() ? ~u64{0} : 0;
  for (const u8 value : values) found |= block.equal(value);
  return found;
}

size_t find_opening(Bytes text, size_t from, const Openings& openings) {
  for (size_t at = from; at < text.size(); at += 64) {
    const u64 found =
        among(block_at(text, at), openings.first) & among(block_at(text, at + 1), openings.second);
    if (found) return std::min(at + std::countr_zero(found), text.size());
  }
  return text.size();
}
