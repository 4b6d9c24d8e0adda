#include "engine/encoder.h"

#include <string>

namespace toksmith {
namespace {

class IdSink final : public Sink {
 public:
  IdSink(WordEncoder& encoder, u32 token_flag) : encoder_(encoder), token_flag_(token_flag) {}

  bool is_cached() const override { return true; }
  void token(Id id, Bytes, Range) override { encoder_.add_id(id | token_flag_); }
  void word(Bytes text, Range word) override { encoder_.add(slice(text, word)); }
  void words(const Words& words) override { encoder_.add(words); }

 private:
  WordEncoder& encoder_;
  const u32 token_flag_;
};

}  // namespace

void Encoder::encode(const Text& text, Range range, const Request& request, Buffer<Id>& out) {
  if (pipeline_.drafter) {
    Part part{&text, range, text.carry};
    return encode({&part, 1}, request, out);
  }
  word_encoder_.start(request, out);
  add(text, range, request);
  word_encoder_.finish();
}

void Encoder::encode(std::span<Part> parts, const Request& request, Buffer<Id>& out) {
  drafts_.clear();
  Buffer<u32>& written = pipeline_.drafter ? drafts_ : out;
  word_encoder_.start(request, written);
  for (Part& part : parts) {
    add(*part.text, part.range, request);
    word_encoder_.note_size(part.end);
  }
  word_encoder_.finish();
  if (!pipeline_.drafter) return;

  // Only this step can have to wait for another thread.
  const Segmenting how = request.segmenting(pipeline_);
  for (size_t start = 0; Part& part : parts) {
    pipeline_.drafter->settle({drafts_.data() + start, part.end - start}, part.carry, how, out);
    start = std::exchange(part.end, out.size());
  }
}

void Encoder::add(const Text& text, Range part, const Request& request) {
  IdSink sink(word_encoder_, pipeline_.drafter ? Drafter::kToken : 0);
  const auto wrap = [&](std::span<const Id> ids) {
    for (const Id id : ids) sink.token(id, {}, {});
  };
  if (request.add_special && part.start == 0) wrap(pipeline_.before);
  walker_.walk(read(text, part), text.part(part).resumes(), request, sink);
  if (request.add_special && part.end == text.size()) wrap(pipeline_.after);
}

void Encoder::trace(const Text& text, const Request& request, Buffer<Token>& out) {
  if (!word_locator_) word_locator_.emplace(pipeline_, Tail::Form::kLocated);
  Trace trace(pipeline_, *word_locator_, request, out);
  const Bytes utf8 = read(text, {0, text.size()});
  walker_.walk(utf8, text.resumes(), request, trace);
  trace.finish(text, utf8);
}

void Encoder::recycle() {
  ids_.recycle();
  if (std::exchange(bytes_read_, 0) < 1024) return;
  walker_.recycle();
  word_encoder_.recycle();
  if (word_locator_) word_locator_->recycle();
  transcoded_.recycle();
  drafts_.recycle();
}

Bytes Encoder::read(const Text& text, Range part) {
  const Bytes utf8 = text.slice(part).utf8(transcoded_);
  bytes_read_ += utf8.size();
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
