// One thread's means of encoding: its cache and its buffers.
#pragma once

#include "engine/trace.h"
#include "engine/walker.h"
#include "engine/word_encoder.h"

namespace toksmith {

class Encoder {
 public:
  struct Part {
    const Text* text;
    Range range;
    Carry carry;
    size_t end = 0;  // of its ids in the output
  };

  explicit Encoder(const Pipeline& pipeline)
      : pipeline_(pipeline),
        walker_(pipeline),
        word_encoder_(pipeline, pipeline.drafter ? Tail::Form::kDrafts : Tail::Form::kIds) {}

  // Appends the ids of a part of the text, whose ends are the text's own or safe cuts.
  void encode(const Text& text, Range part, const Request& request, Buffer<Id>& out);

  // The same for several, which is quicker than one by one, and notes where their ids end.
  void encode(std::span<Part> parts, const Request& request, Buffer<Id>& out);

  // Appends the tokens of a text, with their places.
  void trace(const Text& text, const Request& request, Buffer<Token>& out);

  // Gives the text's added tokens and words to any sink. The wrapping is the caller's to add.
  void walk(const Text& text, const Request& request, Sink& sink) {
    walker_.walk(read(text, {0, text.size()}), text.resumes(), request, sink);
  }

  // Room for a caller's ids that, like the other buffers, lasts from one call to the next.
  Buffer<Id>& spare_ids() { return ids_; }

  // Lets go of any buffer that a huge text has stretched.
  void recycle();

 private:
  void add(const Text& text, Range part, const Request& request);
  Bytes read(const Text& text, Range part);

  const Pipeline& pipeline_;
  Walker walker_;
  WordEncoder word_encoder_;
  std::optional<WordEncoder> word_locator_;  // few callers want places
  Buffer<u8> transcoded_;
  Buffer<Id> ids_;
  Buffer<u32> drafts_;
  size_t bytes_read_ = 0;  // since the last recycling
};

}  // namespace toksmith
