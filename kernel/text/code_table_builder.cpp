#include "text/code_table_builder.h"

#include <algorithm>
#include <unordered_map>

namespace toksmith {

CodeTableBuilder::CodeTableBuilder(u8 fill) : index_(kCodes / kBlock, fill) {
  for (size_t value = 0; value < 256; ++value) blocks_[value].fill(static_cast<u8>(value));
}

void CodeTableBuilder::change(Range codes, u8 kept, u8 added) {
  for (size_t code = codes.start; code < codes.end;) {
    const size_t count = std::min(codes.end - code, kBlock - code % kBlock);
    u16& block = index_[code / kBlock];
    if (block < 256 && count == kBlock) {
      block = (block & kept) | added;
    } else {
      if (block < 256) {
        blocks_.push_back(Block(blocks_[block]));
        block = static_cast<u16>(blocks_.size() - 1);
      }
      for (u8& value : std::span(blocks_[block]).subspan(code % kBlock, count))
        value = (value & kept) | added;
    }
    code += count;
  }
}

CodeTableBuilder::Tables CodeTableBuilder::tables() const {
  Tables tables{index_, {}};
  std::unordered_map<std::string_view, u16> places;
  for (size_t i = 0; i < index_.size(); ++i) {
    const Block& block = blocks_[index_[i]];
    const u16 end = static_cast<u16>(tables.blocks.size() / kBlock);
    if (i < 2) {  // ASCII's two come first, even if they are alike
      tables.index[i] = end;
    } else if (i > 2 && index_[i] == index_[i - 1]) {
      tables.index[i] = tables.index[i - 1];
    } else {
      tables.index[i] = places.try_emplace(as_chars(block), end).first->second;
    }
    if (tables.index[i] == end)
      tables.blocks.insert(tables.blocks.end(), block.begin(), block.end());
  }
  return tables;
}

}  // namespace toksmith
