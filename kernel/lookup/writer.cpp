#include "lookup/writer.h"

#include "text/utf8.h"

namespace toksmith {

void refuse_unknown(Bytes text) {
  throw BadArgument("the text has the character " + name_of(character_at(text, 0)) +
                    ", which is no ordinary piece, and the tokenizer has no unknown token; "
                    "remove the character, or give the model an unknown id");
}

void Writer::add_unknown(Range range) {
  run_ = {run_.size() > 0 ? run_.start : range.start, range.end};
  if (!vocabulary_.fuses) end_run();
}

void Writer::put_run(Range run) {
  const Bytes text = slice(word_, run);
  if (vocabulary_.whole_runs) {
    if (const Id id = vocabulary_.pieces.find(text); can_give(id)) return put(id, run);
  }
  const auto has_id = [&](u8 byte) { return can_give(vocabulary_.byte_ids[byte]); };
  if (!vocabulary_.byte_ids.empty() && std::ranges::all_of(text, has_id)) return put_bytes(run);
  if (vocabulary_.unknown == kNoId) refuse_unknown(text);
  put(vocabulary_.unknown, run);
}

void Writer::put_bytes(Range run) {
  Range character = {run.start, run.start};
  for (size_t at = run.start; at < run.end; ++at) {
    if (at == character.end) character = {at, at + character_at(word_, at).size};
    put(vocabulary_.byte_ids[word_[at]], vocabulary_.whole_runs ? run : character);
  }
}

}  // namespace toksmith
