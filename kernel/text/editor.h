// Builds a rewritten text from left to right, and keeps its alignment.
#pragma once

#include "base/buffer.h"
#include "text/alignment.h"
#include "text/utf8.h"

namespace toksmith {

// What is not replaced is kept, and a text with no replacement is not even copied.
class Editor {
 public:
  Editor(Bytes text, Buffer<u8>& scratch, Alignment* alignment)
      : text_(text), out_(scratch), alignment_(alignment) {}

  // Ranges come in order. Each byte of `content` is taken to come from all of its range.
  void replace(Range range, Bytes content) {
    out_.append(slice(text_, {done_, range.start}));
    if (alignment_) alignment_->replaced(range, {out_.size(), out_.size() + content.size()});
    out_.append(content);
    done_ = range.end;
    edited_ = true;
  }

  // Likewise, but character by character. After any ending that both share, they are paired off
  // from the left, and the last of the side with fewer goes with all the rest of the other.
  void respell(Range range, Bytes content) {
    if (!alignment_ || content.empty()) return replace(range, content);
    Bytes old = slice(text_, range);
    while (true) {
      const size_t last = character_before(old, old.size()).size;
      if (last >= std::min(old.size(), content.size()) ||
          !std::ranges::equal(old.last(last), content.last(last)))
        break;
      old = old.first(old.size() - last);
      content = content.first(content.size() - last);
    }
    for (size_t at = range.start; !old.empty();) {
      size_t from = character_at(old, 0).size, to = character_at(content, 0).size;
      if (from == old.size() || to == content.size()) from = old.size(), to = content.size();
      replace({at, at + from}, content.first(to));
      at += from;
      old = old.subspan(from);
      content = content.subspan(to);
    }
  }

  // Adds bytes that are taken to come from `source`, and that replace nothing.
  void insert(size_t at, Bytes content, Range source) {
    out_.append(slice(text_, {done_, at}));
    if (alignment_) alignment_->inserted(at, source, {out_.size(), out_.size() + content.size()});
    out_.append(content);
    done_ = at;
    edited_ = true;
  }

  Bytes finish() {
    if (!edited_) return text_;
    out_.append(text_.subspan(done_));
    return out_;
  }

 private:
  const Bytes text_;
  Buffer<u8>& out_;
  Alignment* const alignment_;
  size_t done_ = 0;
  bool edited_ = false;
};

}  // namespace toksmith
