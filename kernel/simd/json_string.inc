// The inside of a JSON string, copied a block at a time up to each escape.

// What the letter after a backslash stands for, or 0.
constexpr auto kEscaped = [] {
  std::array<u8, 256> table{};
  constexpr std::string_view letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
  for (size_t i = 0; i < letters.size(); ++i) table[letters[i]] = meanings[i];
  return table;
}();

// What is no digit has every bit set, so that it spoils any number that it is put in.
constexpr auto kHexDigits = [] {
  std::array<u32, 256> table{};
  table.fill(~u32{0});
  for (u32 i = 0; i < 16; ++i) table["0123456789abcdef"[i]] = table["0123456789ABCDEF"[i]] = i;
  return table;
}();

// The number in a "\uXXXX" at `at`, or else one above 0xFFFF.
TOKSMITH_INLINE u32 escaped_unit(Bytes text, size_t at) {
  if (at + 6 > text.size() || load<u16>(&text[at]) != ('\\' | 'u' << 8)) return ~u32{0};
  return kHexDigits[text[at + 2]] << 12 | kHexDigits[text[at + 3]] << 8 |
         kHexDigits[text[at + 4]] << 4 | kHexDigits[text[at + 5]];
}

u8* read_json_string(Bytes text, size_t& position, u8* out) {
  for (size_t at = position; at < text.size();) {
    const Block block = block_at(text, at);
    block.store(out);
    const u64 stops = block.equal('"') | block.equal('\\') | block.between(0, 0x1F);
    if (!stops) {
      at += 64, out += 64;
      continue;
    }
    at += std::countr_zero(stops), out += std::countr_zero(stops);
    if (at + 1 >= text.size()) break;
    if (text[at] == '"') {
      position = at + 1;
      return out;
    }
    if (text[at] != '\\') break;
    if (const u8 meaning = kEscaped[text[at + 1]]) {
      *out++ = meaning, at += 2;
      continue;
    }
    u32 code = escaped_unit(text, at);
    if (code > 0xFFFF) break;
    do {  // such escapes come in runs
      if (is_surrogate(code)) {
        const u32 low = escaped_unit(text, at += 6);
        if (!are_paired(code, low)) return nullptr;
        code = paired_code(code, low);
      }
      out = write_utf8(code, out);
    } while ((code = escaped_unit(text, at += 6)) <= 0xFFFF);
  }
  return nullptr;
}
