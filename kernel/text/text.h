// A caller's text, read in place: UTF-8, or code points of one width as Python stores a str.
#pragma once

#include <vector>

#include "base/buffer.h"
#include "text/carry.h"

namespace toksmith {

enum class Encoding : u8 { kUtf8, kLatin1, kUcs2, kUcs4 };

class Text {
 public:
  Text(const void* data, size_t size, Encoding encoding, bool resumes = false)
      : data_(static_cast<const u8*>(data)), size_(size), encoding_(encoding), resumes_(resumes) {}

  // In the encoding's own units, like every position here.
  size_t size() const { return size_; }

  bool is_utf8() const { return encoding_ == Encoding::kUtf8; }

  // Whether it is the rest of a text after a safe cut, which gets no prefix of its own.
  bool resumes() const { return resumes_; }

  // What it shares with the other parts, if it is one of a stream's.
  Carry carry;

  // A text of its own, and a part of this one between safe cuts.
  Text slice(Range range) const;
  Text part(Range range) const;

  // The text as UTF-8, written to `scratch` unless it is that already. As in tiktoken, a pair of
  // surrogates is the character that it stands for, and a lone one is U+FFFD.
  Bytes utf8(Buffer<u8>& scratch) const;

  // The position that is `offset` bytes into `utf8()`, which must lie between characters.
  size_t position_of(size_t offset) const;

  // For each byte of `utf8()` and for its end, the index of the character that holds it.
  std::vector<size_t> character_indexes() const;

 private:
  template <class Visit>
  auto with_code_points(Visit visit) const;

  const u8* data_;
  size_t size_;
  Encoding encoding_;
  bool resumes_;
};

}  // namespace toksmith
