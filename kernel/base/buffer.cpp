#include "base/buffer.h"

#include <new>

// AddressSanitizer doesn't know where a mapping ends. ThreadSanitizer doesn't see one move, and
// takes the next owner of its old addresses for a rival of the last.
#if defined(__linux__) && !defined(TOKSMITH_ADDRESS_SANITIZER) && !defined(__SANITIZE_THREAD__)
#define TOKSMITH_HUGE_PAGES
#include <sys/mman.h>
#endif

namespace toksmith {
namespace {

constexpr std::align_val_t kCacheLine{64};

#ifdef TOKSMITH_HUGE_PAGES

constexpr size_t kHugePage = size_t{2} << 20;

bool is_mapped(size_t size) { return size >= kHugePage; }

size_t whole_pages(size_t size) { return (size + kHugePage - 1) / kHugePage * kHugePage; }

// Huge pages need an aligned address, and the advice before the first touch.
void* map(size_t size) {
  void* wide = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (wide == MAP_FAILED) throw std::bad_alloc();
  const size_t before = -reinterpret_cast<std::uintptr_t>(wide) % kHugePage;
  u8* start = static_cast<u8*>(wide) + before;
  if (before > 0) munmap(wide, before);
  munmap(start + size, kHugePage - before);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

#endif

}  // namespace

Memory::~Memory() {
#ifdef TOKSMITH_HUGE_PAGES
  if (is_mapped(size_)) {
    munmap(data_, size_);
    return;
  }
#endif
  operator delete(data_, kCacheLine);
}

Memory Memory::zeroed(size_t size) {
  Memory memory;
  memory.resize(size, 0);
#ifdef TOKSMITH_HUGE_PAGES
  if (is_mapped(size)) return memory;
#endif
  std::memset(memory.data_, 0, size);
  return memory;
}

void Memory::resize(size_t size, size_t kept) {
  Memory fresh;
#ifdef TOKSMITH_HUGE_PAGES
  if (is_mapped(size)) {
    size = whole_pages(size);
    if (is_mapped(size_)) {
      void* moved = mremap(data_, size_, size, MREMAP_MAYMOVE);
      if (moved == MAP_FAILED) throw std::bad_alloc();
      data_ = moved;
      size_ = size;
      return;
    }
    fresh.data_ = map(size);
  }
#endif
  if (!fresh.data_) fresh.data_ = operator new(size, kCacheLine);
  fresh.size_ = size;
  if (kept > 0) std::memcpy(fresh.data_, data_, kept);
  swap(fresh);
}

void Memory::grow(size_t size, size_t kept) {
#ifdef TOKSMITH_ADDRESS_SANITIZER
  if (size > size_ + hidden_) {
    resize(std::max(size, 2 * size_), kept);
    abandon();
  }
  ASAN_UNPOISON_MEMORY_REGION(static_cast<u8*>(data_) + size_, size - size_);
  hidden_ -= size - size_;
  size_ = size;
#else
  resize(std::max(size, 2 * size_), kept);
#endif
}

}  // namespace toksmith
