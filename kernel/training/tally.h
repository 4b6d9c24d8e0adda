// Words with their counts, packed one after another; and a hash table over them.
#pragma once

#include <vector>

#include "base/buffer.h"

namespace toksmith {

// The word's bytes follow it, padded to a multiple of eight.
struct Record {
  u64 count;
  u32 hash, size;

  Bytes word() const { return {reinterpret_cast<const u8*>(this + 1), size}; }
  size_t width() const { return (sizeof(Record) + size + 7) / 8; }
};

class Records {
 public:
  // In units of eight bytes, like the place of a record.
  size_t size() const { return data_.size(); }
  Record& at(size_t place) const { return *reinterpret_cast<Record*>(&data_[place]); }

  void append(const Record& head, Bytes word) {
    u64* const start = data_.room_for(head.width());
    store(start, head);
    std::memcpy(start + sizeof head / 8, word.data(), word.size());
    data_.end_at(start + head.width());
  }
  void clear() { data_.recycle(); }

  // Calls `visit(record)` in the order of appending.
  void each(auto visit) const {
    for (size_t place = 0; place < size(); place += at(place).width()) visit(at(place));
  }

 private:
  Buffer<u64> data_;
};

// Holds each word once, in the order in which they were first added.
class Tally {
 public:
  void add(const Records& batch);

  void keep_if(auto is_kept) {
    const Records old = std::exchange(*this, {}).records_;
    old.each([&](const Record& record) {
      if (is_kept(record)) add(record);
    });
  }

  const Records& records() const { return records_; }
  size_t words() const { return words_; }
  size_t bytes() const { return bytes_; }

 private:
  static constexpr u32 kEmpty = ~u32{0};
  static constexpr size_t kFetchAhead = 16;
  struct Slot {
    u32 hash = 0, place = kEmpty;
  };

  void add(const Record& record);
  void grow();
  size_t home(u32 hash) const { return hash & (slots_.size() - 1); }

  Records records_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);  // at most half full
  std::vector<const Record*> incoming_;
  size_t words_ = 0, bytes_ = 0;
};

}  // namespace toksmith
