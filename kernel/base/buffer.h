// A growing array for hot loops, which write past its size and then say how far they got.
#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "base/bits.h"

namespace toksmith {

// A block of memory. On Linux a large one lies on huge pages, which spares most page faults and
// TLB misses, and changes size without being copied.
class Memory {
 public:
  Memory() = default;
  Memory(Memory&& other) noexcept { swap(other); }
  Memory& operator=(Memory&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Memory();

  // Aligned to a cache line.
  static Memory zeroed(size_t size);

  // Makes the block at least `size` bytes long, and keeps its first `kept`.
  void resize(size_t size, size_t kept);

  void* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void swap(Memory& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  void* data_ = nullptr;
  size_t size_ = 0;
};

template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept
      : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }

  T* data() const { return static_cast<T*>(memory_.data()); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  size_t size() const { return size_; }
  T& operator[](size_t i) const { return data()[i]; }

  // Where `count` more items can be written. `end_at` then makes them part of the buffer.
  T* room_for(size_t count) {
    if (!has_room_for(count)) [[unlikely]] {
      memory_.resize(std::max((size_ + count) * sizeof(T), 2 * memory_.size()), size_ * sizeof(T));
    }
    return end();
  }
  bool has_room_for(size_t count) const { return (size_ + count) * sizeof(T) <= memory_.size(); }
  void end_at(const T* end) { size_ = static_cast<size_t>(end - data()); }

  void push_back(T item) {
    *room_for(1) = item;
    ++size_;
  }
  void append(std::span<const T> items) {
    end_at(std::copy(items.begin(), items.end(), room_for(items.size())));
  }
  // The same for a few items, after which 32 more bytes can be read.
  TOKSMITH_INLINE void append_padded(std::span<const T> items) {
    constexpr size_t kStep = 32 / sizeof(T);
    T* const out = room_for(items.size() + kStep);
    size_t done = 0;
    do std::memcpy(out + done, items.data() + done, 32);
    while ((done += kStep) < items.size());
    size_ += items.size();
  }
  void truncate(size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  void shrink_to_fit() {
    memory_.resize(std::max<size_t>(size_, 1) * sizeof(T), size_ * sizeof(T));
  }

  // Clears a buffer that is kept between calls, so that one huge text doesn't pin its memory.
  void recycle() {
    if (memory_.size() > (size_t{4} << 20)) memory_ = Memory();
    size_ = 0;
  }

 private:
  Memory memory_;
  size_t size_ = 0;
};

}  // namespace toksmith
