// Basic types, and the few operations that compilers spell differently.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#ifdef _MSC_VER
#include <intrin.h>
#define TOKSMITH_INLINE __forceinline
#define TOKSMITH_NOINLINE __declspec(noinline)
#else
#define TOKSMITH_INLINE inline __attribute__((always_inline))
#define TOKSMITH_NOINLINE __attribute__((noinline))
#endif

namespace toksmith {

static_assert(std::endian::native == std::endian::little, "keys and masks are little-endian");

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using std::size_t;

using Id = u32;
using Bytes = std::span<const u8>;

inline constexpr Id kNoId = ~Id{0};

// The positions from `start` up to, but not including, `end`.
struct Range {
  size_t start, end;
  size_t size() const { return end - start; }
};

inline Bytes slice(Bytes text, Range range) { return text.subspan(range.start, range.size()); }

inline std::string_view as_chars(Bytes text) {
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

// The first eight bytes, as a number that sorts as they do.
inline u64 head_of(Bytes text) {
  u64 head = 0;
  for (size_t i = 0; i < 8; ++i) head = head << 8 | (i < text.size() ? text[i] : 0);
  return head;
}

template <class T>
TOKSMITH_INLINE T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
TOKSMITH_INLINE void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

// The lowest `count` bits; all of them from 64 on.
inline u64 low_bits(size_t count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

TOKSMITH_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifndef _MSC_VER
  __builtin_prefetch(address);
#elif defined(_M_X64)
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

}  // namespace toksmith
