// Takes a text through the pipeline, on one thread. It holds that thread's cache and buffers.
#pragma once

#include "engine/trace.h"
#include "engine/word_encoder.h"

namespace toksmith {

class Encoder {
 public:
  explicit Encoder(const Pipeline& pipeline) : pipeline_(pipeline), word_encoder_(pipeline) {}

  void expect(size_t bytes) { word_encoder_.expect(bytes); }

  // Appends the ids of a part of the text, whose ends are the text's own or safe cuts.
  void encode(const Text& text, Range part, const Request& request, Buffer<Id>& out);

  Trace trace(const Text& text, const Request& request);

  // Room for a caller's ids that, like the other buffers, lasts from one call to the next.
  Buffer<Id>& spare_ids() { return ids_; }

  // Lets go of any buffer that a huge text has stretched.
  void recycle();

 private:
  class IdSink;
  class TraceSink;

  Bytes read(const Text& text, Range part);

  template <class Sink>
  void run(Bytes text, const Request& request, Sink& sink);
  template <class Sink>
  void normalize(Bytes text, const Request& request, Sink& sink);
  template <class Sink>
  void add_prefix(Bytes text, const Request& request, Sink& sink);
  template <class Sink>
  void split(Bytes text, const Request& request, Sink& sink);
  size_t tile_end(Bytes text, size_t start, const Poll& poll) const;

  const Pipeline& pipeline_;
  WordEncoder word_encoder_;
  Buffer<u8> transcoded_, normalized_, prefixed_;
  Words words_;
  Buffer<Id> ids_;
};

}  // namespace toksmith
