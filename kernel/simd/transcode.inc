// Python's strings to UTF-8. Compilers vectorize the loops over a run as they stand.

template <class Unit>
u8* transcode(std::span<const Unit> units, u8* out) {
  constexpr size_t kRun = 32;
  size_t at = 0;
  while (at + kRun <= units.size()) {
    const Unit* const run = &units[at];
    Unit all = 0;
    u8 narrowed[kRun];
    for (size_t i = 0; i < kRun; ++i) {
      all |= run[i];
      narrowed[i] = static_cast<u8>(run[i]);
    }
    if (all < 0x80) {
      std::memcpy(out, narrowed, kRun);
      out += kRun;
      at += kRun;
      continue;
    }

    // Up to three bytes for each character, and then their number.
    u32 spelled[kRun], is_unusual = 0;
    for (size_t i = 0; i < kRun; ++i) {
      const u32 code = run[i], last = code & 0x3F;
      const u32 two = 0x020080C0 | code >> 6 | last << 8;
      const u32 three = 0x038080E0 | code >> 12 | (code << 2 & 0x3F00) | last << 16;
      spelled[i] = code < 0x80 ? 0x01000000 | code : code < 0x800 ? two : three;
      is_unusual |= (code >> 16) | is_surrogate(code);
    }
    if (is_unusual) {
      for (const size_t end = at + kRun; at < end;) out = write_character(units, at, out);
      continue;
    }
    out = write_spelled(spelled, out);
    out = write_spelled(spelled + 16, out);
    at += kRun;
  }
  while (at < units.size()) out = write_character(units, at, out);
  return out;
}

u8* transcode(const void* units, size_t count, size_t unit_size, u8* out) {
  if (unit_size == 1) return transcode(std::span(static_cast<const u8*>(units), count), out);
  if (unit_size == 2) return transcode(std::span(static_cast<const u16*>(units), count), out);
  return transcode(std::span(static_cast<const u32*>(units), count), out);
}
