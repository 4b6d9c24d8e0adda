// The vector loops, compiled once for each instruction set and chosen at run time.
//
// Each set's file defines `Block`, 64 bytes in registers, and then includes `loops.inc`, which is
// written in terms of `Block` alone.
#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "steps/scan_rule.h"

#if defined(__x86_64__) || defined(_M_X64)
#define TOKSMITH_X86
#elif defined(__aarch64__) || defined(_M_ARM64)
#define TOKSMITH_ARM
#endif

namespace toksmith {

// How a set of strings can begin. An empty list stands for any byte.
struct Openings {
  Bytes first, second;
};

// A scanned text. Word `i` is `text[bounds[i]]` up to `text[bounds[i + 1]]`.
struct Words {
  static constexpr size_t kLongestText = (size_t{1} << 32) - 256;

  Buffer<u8> text;  // a copy, with zeros past its end, so that loads need no bounds
  Buffer<u32> bounds;
  Buffer<u64> starts, pending;  // the scanner's working masks

  size_t size() const { return bounds.size() - 1; }

  void recycle() {
    text.recycle();
    bounds.recycle();
    starts.recycle();
    pending.recycle();
  }
};

struct Backend {
  const char* name;

  // The first position from `from` on where a byte is at least `least`, or else the text's size.
  size_t (*find_at_least)(Bytes text, size_t from, u8 least);

  // Likewise, the first position where one of the strings could begin.
  size_t (*find_opening)(Bytes text, size_t from, const Openings& openings);

  void (*scan)(const ScanRule& rule, Bytes text, Words& words);

  // Writes the least number in each of the listed rows of a matrix, whose width is 16 or 64.
  void (*least_of_rows)(const u32* matrix, size_t width, std::span<const u32> rows, u32* out);
};

extern const Backend kAvx512, kAvx2, kNeon, kPortable;

// Those that this processor can run, the fastest first.
std::vector<const Backend*> available_backends();

// The one in use: the fastest, unless `use_backend` has named another.
const Backend& backend();
void use_backend(std::string_view name);

}  // namespace toksmith
