#include "engine/encoder.h"

#include <string>

namespace toksmith {
namespace {

class IdSink final : public Sink {
 public:
  IdSink(WordEncoder& encoder, Buffer<Id>& out) : encoder_(encoder), out_(out) {}

  bool is_cached() const override { return true; }
  void token(Id id, Bytes, Range) override { out_.push_back(id); }
  void word(Bytes text, Range word) override { encoder_.add(slice(text, word)); }
  void words(const Words& words) override { encoder_.add(words); }

 private:
  WordEncoder& encoder_;
  Buffer<Id>& out_;
};

}  // namespace

void Encoder::encode(const Text& text, Range part, const Request& request, Buffer<Id>& out) {
  if (request.add_special && part.start == 0) out.append(pipeline_.before);
  IdSink sink(word_encoder_, out);
  word_encoder_.start(request, out);
  walker_.walk(read(text, part), text.slice(part).resumes(), request, sink);
  word_encoder_.finish();
  if (request.add_special && part.end == text.size()) out.append(pipeline_.after);
}

void Encoder::trace(const Text& text, const Request& request, Buffer<Token>& out) {
  if (!word_locator_) word_locator_.emplace(pipeline_, Tail::Form::kLocated);
  Trace trace(pipeline_, *word_locator_, request, out);
  const Bytes utf8 = read(text, {0, text.size()});
  walker_.walk(utf8, text.resumes(), request, trace);
  trace.finish(text, utf8);
}

void Encoder::recycle() {
  walker_.recycle();
  word_encoder_.recycle();
  if (word_locator_) word_locator_->recycle();
  transcoded_.recycle();
  ids_.recycle();
}

Bytes Encoder::read(const Text& text, Range part) {
  const Bytes utf8 = text.slice(part).utf8(transcoded_);
  if (pipeline_.takes_any_byte || !text.is_utf8()) return utf8;
  for (size_t at = 0; (at = backend().find_at_least(utf8, at, 0x80)) < utf8.size();) {
    const Character character = character_at(utf8, at);
    if (character.is_invalid() && !pipeline_.stray_bytes.contains(utf8[at])) {
      throw BadArgument(
          "the byte at position " + std::to_string(part.start + at) +
          " is not UTF-8, and this tokenizer has no token for it; decode the text first");
    }
    at += character.size;
  }
  return utf8;
}

}  // namespace toksmith
