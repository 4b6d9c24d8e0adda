// Each step hands stretches of text to the next, and the last hands words to a sink. There are two
// sinks: one keeps only the ids, and one also keeps where they came from.
#include "engine/encoder.h"

#include <string>

namespace toksmith {
namespace {

// The scanner takes about this much at a time, so that its work stays in the nearest cache.
constexpr size_t kTile = 16 << 10;

// Gives the tokens that it finds to the sink, and each stretch between them to `next_step`.
template <class Sink, class Step>
void around_tokens(const AddedTokens& tokens, Bytes text, const Request& request, Sink& sink,
                   Step next_step) {
  size_t done = 0;
  const auto pass_on = [&](size_t end) {
    if (done < end) sink.shifted(done, [&] { next_step(slice(text, {done, end})); });
  };
  AddedTokens::Search search(tokens, text, request.allowed);
  for (u8 matches = 1; const auto match = search.next(); ++matches) {
    if (matches == 0) request.poll();
    pass_on(match->range.start);
    sink.token(match->id, text, match->range);
    done = match->range.end;
  }
  pass_on(text.size());
}

}  // namespace

class Encoder::IdSink {
 public:
  IdSink(WordEncoder& encoder, const Request& request, Buffer<Id>& out)
      : encoder_(encoder), request_(request), out_(out) {}

  void token(Id id, Bytes, Range) { out_.push_back(id); }
  void word(Bytes text, Range word) { encoder_.encode(slice(text, word), request_, out_); }
  void words(const Words& words) { encoder_.encode(words, request_, out_); }
  void shifted(size_t, auto work) { work(); }
  void rewritten(auto work) { work(static_cast<Alignment*>(nullptr)); }

 private:
  WordEncoder& encoder_;
  const Request& request_;
  Buffer<Id>& out_;
};

class Encoder::TraceSink {
 public:
  TraceSink(WordEncoder& encoder, const Request& request, Trace& trace)
      : encoder_(encoder), request_(request), trace_(trace) {}

  void token(Id id, Bytes text, Range range) { trace_.add_token(id, text, range); }

  void word(Bytes text, Range word) {
    ids_.clear();
    encoder_.encode(slice(text, word), request_, ids_);
    trace_.add_word(ids_, text, word);
  }

  void words(const Words& words) {
    for (size_t i = 0; i < words.size(); ++i)
      word(words.text, {words.bounds[i], words.bounds[i + 1]});
  }

  // `work` adds the tokens of a stretch that starts this many bytes into the text.
  void shifted(size_t bytes, auto work) {
    const size_t first = trace_.size();
    work();
    trace_.shift(first, bytes);
  }

  // `work` rewrites the text, notes how in the alignment, and adds the tokens of the result.
  void rewritten(auto work) {
    const size_t first = trace_.size();
    Alignment alignment;
    work(&alignment);
    trace_.realign(first, alignment);
  }

 private:
  WordEncoder& encoder_;
  const Request& request_;
  Trace& trace_;
  Buffer<Id> ids_;
};

void Encoder::encode(const Text& text, Range part, const Request& request, Buffer<Id>& out) {
  if (request.add_special && part.start == 0) out.append(pipeline_.before);
  IdSink sink(word_encoder_, request, out);
  run(read(text, part), request, sink);
  if (request.add_special && part.end == text.size()) out.append(pipeline_.after);
}

Trace Encoder::trace(const Text& text, const Request& request) {
  Trace trace(pipeline_);
  TraceSink sink(word_encoder_, request, trace);
  const Bytes utf8 = read(text, {0, text.size()});
  run(utf8, request, sink);
  trace.finish(text, utf8, request.add_special);
  return trace;
}

void Encoder::recycle() {
  word_encoder_.recycle();
  for (auto* buffer : {&transcoded_, &normalized_, &prefixed_, &words_.text}) buffer->recycle();
  for (auto* buffer : {&words_.bounds, &ids_}) buffer->recycle();
  for (auto* buffer : {&words_.starts, &words_.pending}) buffer->recycle();
}

// A model drops the bytes that it lacks, as its own library does. But that library takes only
// valid text, so nothing calls for losing a stray byte in silence.
Bytes Encoder::read(const Text& text, Range part) {
  const Bytes utf8 = text.slice(part).utf8(transcoded_);
  if (pipeline_.model.has_every_byte() || !text.is_utf8()) return utf8;
  for (size_t at = 0; (at = backend().find_at_least(utf8, at, 0x80)) < utf8.size();) {
    const Character character = character_at(utf8, at);
    if (character.is_invalid() && !pipeline_.model.has_byte(utf8[at])) {
      throw BadArgument(
          "the byte at position " + std::to_string(part.start + at) +
          " is not UTF-8, and this vocabulary has no token for it; decode the text first");
    }
    at += character.size;
  }
  return utf8;
}

template <class Sink>
void Encoder::run(Bytes text, const Request& request, Sink& sink) {
  around_tokens(pipeline_.raw_tokens, text, request, sink,
                [&](Bytes stretch) { normalize(stretch, request, sink); });
}

template <class Sink>
void Encoder::normalize(Bytes text, const Request& request, Sink& sink) {
  sink.rewritten([&](Alignment* alignment) {
    if (pipeline_.nfc) text = pipeline_.nfc->normalize(text, normalized_, alignment);
    around_tokens(pipeline_.normalized_tokens, text, request, sink,
                  [&](Bytes stretch) { add_prefix(stretch, request, sink); });
  });
}

template <class Sink>
void Encoder::add_prefix(Bytes text, const Request& request, Sink& sink) {
  if (!pipeline_.adds_prefix_space || text[0] == ' ') return split(text, request, sink);
  sink.rewritten([&](Alignment* alignment) {
    const size_t first = character_at(text, 0).size;  // the space counts as part of this character
    if (alignment) alignment->replaced({0, first}, {0, first + 1});
    prefixed_.clear();
    prefixed_.push_back(' ');
    prefixed_.append(text);
    split(prefixed_, request, sink);
  });
}

template <class Sink>
void Encoder::split(Bytes text, const Request& request, Sink& sink) {
  if (text.size() > Words::kLongestText) {
    throw BadArgument(
        "the text has over 4 GB with no place where it can be cut; encode it in parts");
  }
  if (pipeline_.splitter) {
    for (const Range word : pipeline_.splitter(text)) sink.word(text, word);
  } else if (pipeline_.rule.family == Family::kNone) {
    sink.word(text, {0, text.size()});
  } else {
    for (size_t start = 0, end; start < text.size(); start = end) {
      end = tile_end(text, start, request.poll);
      backend().scan(pipeline_.rule, slice(text, {start, end}), words_);
      sink.shifted(start, [&] { sink.words(words_); });
    }
  }
}

size_t Encoder::tile_end(Bytes text, size_t start, const Poll& poll) const {
  for (size_t from = start + kTile; from < text.size(); from += kTile) {
    poll();
    const size_t until = std::min(from + kTile, text.size());
    const size_t cut = pipeline_.rule.next_cut(text, {from, until});
    if (cut < until) return cut;
  }
  return text.size();
}

}  // namespace toksmith
