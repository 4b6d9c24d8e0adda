// Searches through a caller's text, which has no padding to read past.

// The 64 bytes from `at`, with zeros for those past the end.
TOKSMITH_INLINE Block block_at(Bytes text, size_t at) {
  if (at + 64 <= text.size()) [[likely]]
    return Block(&text[at]);
  return Block::first(&text[at], text.size() - at);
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
  for (size_t at = from; at + openings.distance < text.size(); at += 64) {
    u64 found = among(block_at(text, at), openings.first);
    if (found) found &= among(block_at(text, at + openings.distance), openings.later);
    if (found) return std::min(at + std::countr_zero(found), text.size());
  }
  return text.size();
}
