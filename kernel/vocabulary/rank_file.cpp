#include "vocabulary/rank_file.h"

#include <charconv>

namespace toksmith {
namespace {

// What is no digit has every bit set, so that it spoils any number that it is put in.
constexpr auto kBase64 = [] {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<u32, 256> table{};
  table.fill(~u32{0});
  for (u32 i = 0; i < digits.size(); ++i) table[digits[i]] = i;
  return table;
}();

bool add_base64(Bytes text, PieceList& pieces) {
  if (text.empty() || text.size() % 4) return false;
  const size_t padding = as_chars(text).ends_with("==") ? 2 : text.back() == '=';
  const auto digit = [&](size_t at) { return at < text.size() - padding ? kBase64[text[at]] : 0; };
  u8* out = pieces.room_for(text.size());
  for (size_t at = 0; at < text.size(); at += 4) {
    const u32 bits = digit(at) << 18 | digit(at + 1) << 12 | digit(at + 2) << 6 | digit(at + 3);
    if (bits >> 24) return false;
    for (const int shift : {16, 8, 0}) *out++ = static_cast<u8>(bits >> shift);
  }
  pieces.end_piece(out - padding);
  return true;
}

}  // namespace

std::optional<PieceList> read_rank_file(Bytes file, Id max_id) {
  PieceList pieces;
  pieces.reserve(file.size() / 12, file.size() / 2);
  const std::string_view text = as_chars(file);
  const char* const last = text.data() + text.size();
  for (size_t at = 0; at < text.size();) {
    const size_t space = text.find(' ', at);
    if (space == text.npos) return {};
    Id rank = 0;
    const auto [end, error] = std::from_chars(text.data() + space + 1, last, rank);
    if (error != std::errc() || end == last || *end != '\n') return {};
    if (rank < pieces.size() || rank > max_id) return {};
    while (pieces.size() < rank) pieces.add_gap();
    if (!add_base64(slice(file, {at, space}), pieces)) return {};
    at = static_cast<size_t>(end + 1 - text.data());
  }
  return pieces;
}

}  // namespace toksmith
