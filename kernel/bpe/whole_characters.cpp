#include "bpe/whole_characters.h"

#include <map>
#include <string>

namespace toksmith {
namespace {

// A merge that joins part of a character to something outside it, whose nearest byte is this.
struct Tear {
  Symbol symbol;
  u8 neighbour;
};

using Tears = std::map<std::string, std::vector<Tear>>;  // by that part

bool is_fragment(Bytes text) { return text.size() <= 2 && character_at(text, 0).is_invalid(); }

}  // namespace

std::vector<WholeCharacters::Entry> WholeCharacters::compile(
    std::span<const Bytes> texts, std::span<const std::pair<Symbol, Symbol>> parts) {
  Tears of_starts, of_ends;
  std::vector<Symbol> first_use(texts.size(), kNoSymbol);
  for (Symbol symbol = 256; symbol < texts.size(); ++symbol) {
    if (texts[symbol].empty()) continue;
    const auto [left, right] = parts[symbol - 256];
    for (const Symbol part : {left, right}) first_use[part] = std::min(first_use[part], symbol);
    const Bytes head = texts[left], tail = texts[right];
    if (std::min(head.size(), tail.size()) > 2 || is_continuation(tail[0])) continue;
    if (is_fragment(tail)) of_starts[{tail.begin(), tail.end()}].push_back({symbol, head.back()});
    if (is_fragment(head)) of_ends[{head.begin(), head.end()}].push_back({symbol, tail[0]});
  }

  std::vector<Entry> entries;
  for (Symbol symbol = 256; symbol < texts.size(); ++symbol) {
    const Bytes text = texts[symbol];
    if (text.empty() || text.size() > 3) continue;
    const Character character = character_at(text, 0);
    const Symbol last = std::max({symbol, parts[symbol - 256].first, parts[symbol - 256].second});
    if (character.size != text.size() || first_use[symbol] <= last) continue;

    const auto neighbours = [&](const Tears& tears, Bytes part) {
      u32 bits = 0;
      if (const auto found = tears.find({part.begin(), part.end()}); found != tears.end()) {
        for (const Tear tear : found->second)
          bits |= tear.symbol <= last ? bit_of(tear.neighbour) : 0;
      }
      return bits;
    };
    entries.resize(std::max<size_t>(entries.size(), character.code + 1));
    Entry& entry = entries[character.code] = {symbol};
    for (size_t size = 1; size < text.size(); ++size) {
      entry.before |= neighbours(of_starts, text.first(size));
      entry.after |= neighbours(of_ends, text.last(size));
    }
  }
  return entries;
}

}  // namespace toksmith
