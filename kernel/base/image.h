// A compiled tokenizer: named tables in one block of bytes with no pointers.
//
// `_engine/image.py` writes it: a checksum of all that follows, the number of tables, a
// directory entry for each, and the tables, each aligned to a cache line.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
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
    const u64 count = std::min<u64>(load<u64>(&data[8]), data.size());
    directory_ = as<Entry>(part(kHeader, count * sizeof(Entry)));
#ifdef TOKSMITH_ADDRESS_SANITIZER
    apart_ = std::make_shared<std::vector<Memory>>();
    for (const Entry& entry : directory_) {
      const Bytes table = part(entry.offset, entry.size);
      void* const copy = apart_->emplace_back(Memory::zeroed(table.size())).data();
      std::ranges::copy(table, static_cast<u8*>(copy));
    }
#endif
  }

  // The tables whose names start with this one and a dot, under the rest of their names.
  Image within(std::string_view name) const {
    Image inner = *this;
    inner.prefix_.append(name) += '.';
    return inner;
  }

  template <class T>
  std::span<const T> table(std::string_view name) const {
    const std::string full = prefix_ + std::string(name);
    for (const Entry& entry : directory_) {
      const std::string_view padded(entry.name, sizeof entry.name);
      if (padded.substr(0, padded.find('\0')) == full) return as<T>(bytes_of(entry));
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

  Bytes part(u64 offset, u64 size) const {
    if (offset > data_.size() || size > data_.size() - offset)
      throw BadTables("a table lies outside the compiled tokenizer");
    return data_.subspan(offset, size);
  }

  Bytes bytes_of(const Entry& entry) const {
#ifdef TOKSMITH_ADDRESS_SANITIZER
    return {static_cast<const u8*>((*apart_)[&entry - directory_.data()].data()), entry.size};
#else
    return part(entry.offset, entry.size);
#endif
  }

  template <class T>
  static std::span<const T> as(Bytes table) {
    if (reinterpret_cast<std::uintptr_t>(table.data()) % alignof(T) != 0)
      throw BadTables("a table of the compiled tokenizer is not aligned");
    return {reinterpret_cast<const T*>(table.data()), table.size() / sizeof(T)};
  }

  Bytes data_;
  std::span<const Entry> directory_;
  std::string prefix_;
#ifdef TOKSMITH_ADDRESS_SANITIZER
  // A block for each table, so that a read past one doesn't land unseen in the next.
  std::shared_ptr<std::vector<Memory>> apart_;
#endif
};

}  // namespace toksmith
