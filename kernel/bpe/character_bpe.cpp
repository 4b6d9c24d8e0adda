#include "bpe/character_bpe.h"

#include "bpe/lockstep_merge.h"

namespace toksmith {

// A word keeps the tokens that `encode` gives it, unless one of them is banned.
void CharacterBpe::segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const {
  const size_t first = out.size();
  const auto tokenize_by = [&](const Segmenting& rule) {
    out.resize(first);
    SegmentMerger merger(joins_, symbol_seams_, rule);
    Output output(out);
    tokenize(word, merger, output);
  };
  if (has_dropout(how)) return tokenize_by(how);
  tokenize_by({how.poll});
  const auto is_allowed = [&](const Piece& piece) { return how.allows(piece.id); };
  if (!std::ranges::all_of(std::span(out).subspan(first), is_allowed)) tokenize_by(how);
}

void CharacterBpe::encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const {
  const Segmenting how{poll};
  SegmentMerger merger(joins_, symbol_seams_, how);
  LockstepMergers<JoinTable> mergers(joins_, out);
  const auto tokenize_alone = [&](WordTask& task) {
    const size_t start = out.size();
    Output output(out);
    tokenize(task.word, merger, output);
    task.ids = {start, out.size()};
  };
  const size_t first = out.size();
  for (WordTask& task : tasks) {
    Symbol symbols[kShortWord];
    const size_t count = spell_plainly(task.word, symbols);
    count > 0 ? mergers.add(task, std::span<const Symbol>(symbols, count)) : tokenize_alone(task);
  }
  mergers.finish();
  if (!must_split(std::span(out).subspan(first))) return;
  for (WordTask& task : tasks) {
    if (!must_split({out.data() + task.ids.start, task.ids.size()})) continue;
    if (tasks.size() == 1) out.truncate(first);
    tokenize_alone(task);
  }
}

}  // namespace toksmith
