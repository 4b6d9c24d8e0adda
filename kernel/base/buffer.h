// A growing array for hot loops, which write past its size and then say how far they got.
#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "base/bits.h"

#ifdef TOKSMITH_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace toksmith {

// A block of memory. On Linux a large one lies on huge pages, which spares most page faults and
// TLB misses, and changes size without being copied.
//
// Under AddressSanitizer it has only the bytes that were asked for, so that spare capacity hides no
// overrun.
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

  // The same for a longer block, in amortized constant time.
  void grow(size_t size, size_t kept);

  // Says that no byte will be used until the block has been asked to grow.
  void abandon() {
#ifdef TOKSMITH_ADDRESS_SANITIZER
    ASAN_POISON_MEMORY_REGION(data_, size_);
    hidden_ += std::exchange(size_, 0);
#endif
  }

  void* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void swap(Memory& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
#ifdef TOKSMITH_ADDRESS_SANITIZER
    std::swap(hidden_, other.hidden_);
#endif
  }

  void* data_ = nullptr;
  size_t size_ = 0;
#ifdef TOKSMITH_ADDRESS_SANITIZER
  size_t hidden_ = 0;  // the poisoned bytes that follow
#endif
};

// Copies a few items in steps of 32 bytes, so up to that many more are read and written.
template <class T>
TOKSMITH_INLINE void copy_padded(const T* from, size_t count, T* to) {
  size_t done = 0;
  do std::memcpy(to + done, from + done, 32);
  while ((done += 32 / sizeof(T)) < count);
}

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
    if (!has_room_for(count)) [[unlikely]]
      memory_.grow((size_ + count) * sizeof(T), size_ * sizeof(T));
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
  void truncate(size_t size) { size_ = size; }
  void clear() {
    memory_.abandon();
    size_ = 0;
  }
  void shrink_to_fit() {
    memory_.resize(std::max<size_t>(size_, 1) * sizeof(T), size_ * sizeof(T));
  }

  // Clears a buffer that is kept between calls, so that one huge text doesn't pin its memory.
  void recycle() {
    if (memory_.size() > (size_t{4} << 20)) memory_ = Memory();
    clear();
  }

 private:
  Memory memory_;
  size_t size_ = 0;
};

}  // namespace toksmith
