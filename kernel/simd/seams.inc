// Finds the seams of a padded text, 64 bytes at a time.

TOKSMITH_INLINE u64 letters_in(const Block& block) {
  return block.between('A', 'Z') | block.between('a', 'z');
}

TOKSMITH_INLINE u64 marks_at(const u8* bytes) {
  return Block(bytes).equal(0xE2) & Block(bytes + 1).equal(0x96) & Block(bytes + 2).equal(0x81);
}

// The places in a block that `where` names.
TOKSMITH_INLINE u64 places_to_try(Seams::Where where, const u8* bytes) {
  const Block block(bytes), before(bytes - 1);
  if (where == Seams::Where::kBeforeMarks) return marks_at(bytes);
  if (where == Seams::Where::kOutsideLetters)
    return ~block.between(0x80, 0xBF) &
           ~(letters_in(block) & (letters_in(before) | before.equal(0x81)));
  u64 places = block.between(0xE3, 0xEF);
  if (places == 0) return 0;
  for (const int at : {-2, -1, 1, 2}) places &= Block(bytes + at).between(0x80, 0xBF);
  return places & Block(bytes - 3).between(0xE3, 0xEF);
}

// Notes the seams that `starts` lacks, and adds them to it.
void add_seams(const Seams& shared, Words& words, size_t blocks, u64* starts) {
  const Seams seams = shared;
  u64* const found = words.seams.room_for(blocks);
  for (size_t i = 0; i < blocks; ++i) {
    const u8* const bytes = words.text.data() + 64 * i;
    const u64 places =
        places_to_try(seams.where, bytes) & ~starts[i] & low_bits(words.text.size() - 64 * i);
    u64 mask = 0;
    if (seams.where == Seams::Where::kBetweenIdeographs) {
      for (const size_t at : Positions{places})
        mask |= u64{seams.parts_ideographs(bytes + at)} << at;
    } else {
      if (seams.parts_letter_from_mark)
        mask = places & marks_at(bytes) & letters_in(Block(bytes - 1));
      for (const size_t at : Positions{places & ~mask}) mask |= u64{seams.parts(bytes + at)} << at;
    }
    starts[i] |= found[i] = mask;
  }
  words.seams.end_at(found + blocks);
}
