// A compiled tokenizer: named tables in one block of bytes with no pointers, fit to be mapped.
//
// `_engine/image.py` writes it: a checksum of all that follows, the number of tables, a
// directory entry for each, and the tables, each aligned to a cache line.
#pragma once

#include <string>
#include <string_view>

#include "base/bits.h"
#include "base/errors.h"
#include "base/hash.h"

namespace toksmith {

class Image {
 public:
  // The tables are trusted from here on, so damage anywhere is refused now.
  explicit Image(Bytes data) : data_(data) {
    if (data.size() < kHeader || load<u64>(&data[0]) != checksum(data.subspan(8))) {
      throw BadTables("the compiled tokenizer is damaged");
    }
    directory_ = view<Entry>(kHeader, load<u64>(&data[8]) * sizeof(Entry));
  }

  // The tables whose names start with this one and a dot, under the rest of their names.
  Image within(std::string_view name) const {
    Image part = *this;
    part.prefix_.append(name) += '.';
    return part;
  }

  template <class T>
  std::span<const T> table(std::string_view name) const {
    const std::string full = prefix_ + std::string(name);
    for (const Entry& entry : directory_) {
      const std::string_view padded(entry.name, sizeof entry.name);
      if (padded.substr(0, padded.find('\0')) == full) return view<T>(entry.offset, entry.size);
    }
    throw BadTables("the compiled tokenizer has no table " + full);
  }

  // A setting is a table of one number.
  u32 setting(std::string_view name) const {
    const auto values = table<u32>(name);
    if (values.size() != 1) throw BadTables(std::string(name) + " is not a setting");
    return values[0];
  }

  // Names the class that reads the tables beside it.
  std::string_view kind() const {
    const auto name = table<char>("kind");
    return {name.data(), name.size()};
  }

 private:
  static constexpr size_t kHeader = 16;

  struct Entry {
    char name[48];
    u64 offset, size;
  };

  template <class T>
  std::span<const T> view(u64 offset, u64 size) const {
    if (offset > data_.size() || size > data_.size() - offset || offset % alignof(T) != 0) {
      throw BadTables("a table lies outside the compiled tokenizer");
    }
    return {reinterpret_cast<const T*>(data_.data() + offset), size / sizeof(T)};
  }

  Bytes data_;
  std::span<const Entry> directory_;
  std::string prefix_;
};

}  // namespace toksmith
