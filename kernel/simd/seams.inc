// Finds the seams of a padded text, 64 bytes at a time.

TOKSMITH_INLINE u64 letters_in(const Block& block) {
  return block.between('A', 'Z') | block.between('a', 'z');
}

TOKSMITH_INLINE u64 marks_at(const u8* bytes) {
  return Block(bytes).equal(0xE2) & Block(bytes + 1).equal(0x96) & Block(bytes + 2).equal(0x81);
}

// The places in a block between two ideographs.
TOKSMITH_INLINE u64 between_ideographs(const u8* bytes) {
  const Block block(bytes);
  u64 places = block.between(0xE3, 0xEF);
  if (places == 0) return 0;
  for (const int at : {-2, -1, 1, 2}) places &= Block(bytes + at).between(0x80, 0xBF);
  return places & Block(bytes - 3).between(0xE3, 0xEF);
}

// The seams among some of a block's places.
TOKSMITH_INLINE u64 seams_among(u64 places, const Seams& seams, const u8* bytes) {
  u64 mask = 0;
  if (seams.where == Seams::Where::kAmongBytes) {
    const Block block(bytes);
    const u64 passed = block.has(0x80) | letters_in(block) | Block(bytes - 1).equal(' ');
    for (const size_t at : Positions{places & ~passed})
      mask |= u64{seams.parts_before_ascii(bytes + at)} << at;
  }
  if (seams.where == Seams::Where::kBetweenIdeographs || seams.where == Seams::Where::kAmongBytes) {
    for (const size_t at : Positions{places & between_ideographs(bytes)})
      mask |= u64{seams.parts_ideographs(bytes + at)} << at;
    return mask;
  }
  const Block block(bytes);
  const u64 letters = letters_in(block), after_letters = letters_in(Block(bytes - 1));
  const u64 marks = marks_at(bytes), after_marks = marks_at(bytes - 3);
  // A run of marks is not worth trying, nor a letter after a mark where marks start words.
  places &= ~block.between(0x80, 0xBF) & ~(letters & after_letters) & ~(marks & after_marks);
  if (seams.parts_letter_from_mark) {
    places &= ~(letters & after_marks);
    mask = places & marks & after_letters;
  }
  places &= ~mask;
  const u64 ones = places & ~block.has(0x80) & ~Block(bytes - 1).has(0x80);
  for (const size_t at : Positions{ones}) mask |= u64{seams.parts_sized<1>(bytes + at)} << at;
  if ((places ^= ones) != 0) {
    const u64 twos = places & block.between(0xC2, 0xDF) & Block(bytes - 2).between(0xC2, 0xDF);
    const u64 threes = places & block.between(0xE0, 0xEF) & Block(bytes - 3).between(0xE0, 0xEF);
    for (const size_t at : Positions{twos}) mask |= u64{seams.parts_sized<2>(bytes + at)} << at;
    for (const size_t at : Positions{threes}) mask |= u64{seams.parts_sized<3>(bytes + at)} << at;
    for (const size_t at : Positions{places ^ twos ^ threes})
      mask |= u64{seams.parts(bytes + at)} << at;
  }
  if (seams.where == Seams::Where::kBeforeKnown) {
    for (const size_t at : Positions{mask}) mask ^= u64{!seams.is_known(bytes + at)} << at;
  }
  return mask;
}

// Notes the seams that `starts` lacks, and adds them to it.
void add_seams(const Seams& shared, Words& words, size_t blocks, u64* starts) {
  const Seams seams = shared;
  u64* const found = words.seams.room_for(blocks);
  for (size_t i = 0; i < blocks; ++i) {
    const u64 places = ~starts[i] & low_bits(words.text.size() - 64 * i);
    starts[i] |= found[i] = seams_among(places, seams, words.text.data() + 64 * i);
  }
  words.seams.end_at(found + blocks);
}

// The same for words that needn't touch. Taking a start's bit from its end's fills the word.
void add_seams(const Seams& shared, Words& words, size_t blocks, u64* starts, u64* ends) {
  const Seams seams = shared;
  u64* const found = words.seams.room_for(blocks);
  for (u64 i = 0, is_open = 0; i < blocks; ++i) {
    const u64 inside = ends[i] - starts[i] - is_open;
    is_open = inside >> 63;
    starts[i] |= found[i] = seams_among(inside & ~starts[i], seams, words.text.data() + 64 * i);
    ends[i] |= found[i];
  }
  words.seams.end_at(found + blocks);
}

// Starts each word that has no mark a byte earlier, at a space. That tells its first segment from
// the others, so a drafter needs none of the stages that would write the mark.
void take_in_blanks(Words& words, size_t blocks, u64* starts) {
  u8* const text = const_cast<u8*>(words.text.data());
  for (size_t i = 0; i < blocks; ++i) {
    u8* const bytes = text + 64 * i;
    const u64 bare = starts[i] & ~words.seams[i] & ~marks_at(bytes);
    for (const size_t at : Positions{bare & ~Block(bytes - 1).equal(' ')}) (bytes + at)[-1] = ' ';
    starts[i] = (starts[i] ^ bare) | bare >> 1;
    if (i > 0) starts[i - 1] |= bare << 63;
  }
}
