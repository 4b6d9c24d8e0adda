#include "lookup/lookup_model.h"

namespace toksmith {

// A ban changes only the words that would break it. `encode` relies on that, and it doesn't go
// without saying: a banned piece can lead WordPiece to a dead end, which makes the word unknown.
void LookupModel::segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const {
  if (how.banned && !how.random) {
    const size_t first = out.size();
    segment(word, {how.poll}, out);
    if (std::ranges::none_of(std::span(out).subspan(first), std::cref(how.banned), &Piece::id))
      return;
    out.resize(first);
  }
  Writer writer(vocabulary_, how, out);
  write(word, writer);
}

void LookupModel::encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const {
  const Segmenting how{poll};
  Writer writer(vocabulary_, how, out);
  for (WordTask& task : tasks) {
    const size_t first = out.size();
    write(task.word, writer);
    task.ids = {first, out.size()};
  }
}

void LookupModel::write(Bytes word, Writer& out) const {
  out.start_word(word);
  cut(word, out);
  out.end_word();
}

}  // namespace toksmith
