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

// For a model that drafts. With no cutter before it, all its words come in segments.
class SettlingSink final : public Sink {
 public:
  SettlingSink(const Model& model, WordEncoder& encoder, const Request& request, Buffer<Id>& out)
      : model_(model), encoder_(encoder), request_(request), out_(out) {
    encoder.start(request, drafts_);
  }

  bool is_cached() const override { return true; }
  void token(Id id, Bytes, Range) override { out_.push_back(id); }
  void word(Bytes, Range) override { throw BadTables("a model that drafts can have no cutter"); }
  void words(const Words& segments) override {
    drafts_.clear();
    encoder_.add(segments);
    encoder_.finish();
    sum_ = model_.settle(segments, drafts_, sum_, request_.poll, out_);
    if (!segments.is_seam(segments[segments.size() - 1].end)) sum_ = 0;
  }

 private:
  const Model& model_;
  WordEncoder& encoder_;
  const Request& request_;
  Buffer<Id>& out_;
  Buffer<u32> drafts_;
  float sum_ = 0;
};

}  // namespace

void Encoder::encode(const Text& text, Range part, const Request& request, Buffer<Id>& out) {
  word_encoder_.start(request, out);
  add(text, part, request, out);
  word_encoder_.finish();
}

void Encoder::encode(std::span<Part> parts, const Request& request, Buffer<Id>& out) {
  word_encoder_.start(request, out);
  for (Part& part : parts) {
    add(*part.text, part.range, request, out);
    word_encoder_.note_size(part.end);
  }
  word_encoder_.finish();
}

void Encoder::add(const Text& text, Range part, const Request& request, Buffer<Id>& out) {
  if (request.add_special && part.start == 0) out.append(pipeline_.before);
  const Bytes utf8 = read(text, part);
  const bool resumes = text.part(part).resumes();
  if (pipeline_.model->drafts()) {
    SettlingSink sink(*pipeline_.model, word_encoder_, request, out);
    walker_.walk(utf8, resumes, request, sink);
    word_encoder_.start(request, out);  // the sink had it write drafts
  } else {
    IdSink sink(word_encoder_, out);
    walker_.walk(utf8, resumes, request, sink);
  }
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
  ids_.recycle();
  if (std::exchange(bytes_read_, 0) < 1024) return;
  walker_.recycle();
  word_encoder_.recycle();
  if (word_locator_) word_locator_->recycle();
  transcoded_.recycle();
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
