#include "bpe/byte_bpe.h"

namespace toksmith {

ByteBpe::ByteBpe(const Image& image)
    : pieces_(image.within("pieces")),
      pairs_(image),
      words_(image.table<u32>("words")),
      word_slots_(image.table<u16>("word_pilots"), words_.size()),
      word_seed_(mix(image.setting("word_seed"))),
      longest_piece_(image.setting("longest_piece")),
      has_every_byte_(std::ranges::count(image.table<Id>("ids").first(256), kNoId) == 0) {}

void ByteBpe::encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const {
  LockstepMerger<16> shortest(pairs_, out);
  LockstepMerger<kShort> shorter(pairs_, out);
  for (size_t first = 0; first < tasks.size(); first += kGroup) {
    const auto group = tasks.subspan(first, std::min(kGroup, tasks.size() - first));
    Id guesses[kGroup];
    guess_whole_words(group, guesses);
    for (size_t i = 0; i < group.size(); ++i) {
      WordTask& task = group[i];
      const size_t start = out.size();
      if (guesses[i] < kNoSymbol && std::ranges::equal(pieces_[guesses[i]], task.word)) {
        out.push_back(guesses[i]);
      } else if (!has_all(task.word)) {
        merge_any(known_bytes(task.word), out, poll);
      } else if (task.word.size() > kShort) {
        merge_any(task.word, out, poll);
      } else {
        task.word.size() <= 16 ? shortest.add(task) : shorter.add(task);
        continue;
      }
      task.ids = {start, out.size()};
    }
  }
  shortest.finish();
  shorter.finish();
}

void ByteBpe::segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const {
  Buffer<Id> ids;
  WordTask task{word};
  encode({&task, 1}, ids, how.poll);
  if (!std::ranges::all_of(ids, [&](Id id) { return how.allows(id); })) {
    ids.clear();
    merge_by_heap(
        known_bytes(word), [&](Symbol symbol) { return how.allows(pairs_.id(symbol)); }, ids,
        how.poll);
  }
  locate(word, ids, how, out);
}

// The tokens spell the word, but for any bytes that were dropped.
void ByteBpe::locate(Bytes word, std::span<const Id> ids, const Segmenting&,
                     std::vector<Piece>& out) const {
  size_t at = 0;
  for (const Id id : ids) {
    const Bytes piece = pieces_[id];
    while (word[at] != piece[0]) ++at;
    const size_t start = at;
    for (const u8 byte : piece) {
      while (word[at++] != byte) continue;
    }
    out.push_back({id, {start, at}});
  }
}

// The only piece that each word can be, or a number from kNoSymbol up. Each step is taken for all
// the words before the next, so that their waits for memory overlap.
void ByteBpe::guess_whole_words(std::span<const WordTask> tasks, Id* guesses) const {
  u64 hashes[kGroup];
  const u32* slots[kGroup];
  for (size_t i = 0; i < tasks.size(); ++i) {
    hashes[i] = tasks[i].word.size() <= longest_piece_ ? hash_bytes(tasks[i].word, word_seed_) : 0;
  }
  for (size_t i = 0; i < tasks.size(); ++i)
    prefetch(slots[i] = &words_[word_slots_.slot(hashes[i])]);
  for (size_t i = 0; i < tasks.size(); ++i) {
    guesses[i] = *slots[i] ^ word_tag(hashes[i]);
    pieces_.prefetch(guesses[i] < kNoSymbol ? guesses[i] : 0);
  }
}

bool ByteBpe::has_all(Bytes word) const {
  return has_every_byte_ || std::ranges::all_of(word, [&](u8 byte) { return has_byte(byte); });
}

// A byte with no piece is dropped, and its neighbours meet.
std::vector<u8> ByteBpe::known_bytes(Bytes word) const {
  std::vector<u8> known;
  std::ranges::copy_if(word, std::back_inserter(known), [&](u8 byte) { return has_byte(byte); });
  return known;
}

void ByteBpe::merge_any(Bytes word, Buffer<Id>& out, const Poll& poll) const {
  if (!never_joins()) return merge_long(word, out, poll);
  Id* end = out.room_for(word.size());
  for (const u8 byte : word) *end++ = pairs_.id(byte);
  out.end_at(end);
}

void ByteBpe::merge(Bytes word, Buffer<Id>& out, const Poll& poll) const {
  if (word.size() > kShort) return merge_by_heap(word, [](Symbol) { return true; }, out, poll);
  WordTask task{word};
  LockstepMerger<kShort> merger(pairs_, out);
  merger.add(task);
  merger.finish();
}

// Linear time, from this fact: tokens are the BPE of their joined bytes exactly when each two
// neighbours are the BPE of theirs. (The first merge across a boundary, being the best in the
// whole, would be the best within those two. GitHub's `bpe` crate rests on the same fact.)
//
// So the word is merged a window at a time. Each window starts by redoing the last few tokens. If
// the first of them comes out again, every neighbouring pair is one that BPE produced; if not, the
// window reaches further back. A vocabulary built to make that costly gets one pass of the heap.
void ByteBpe::merge_long(Bytes word, Buffer<Id>& out, const Poll& poll) const {
  const size_t first = out.size();
  size_t budget = 8 * word.size() + 4096;
  Bytes window;
  Buffer<Id> window_ids;
  for (size_t done = 0; done < word.size();) {
    poll();
    size_t start = done;
    for (size_t redo = 2;; redo *= 2) {
      Id anchor = kNoId;
      for (size_t i = 0; i < redo && out.size() > first; ++i) {
        anchor = out.end()[-1];
        start -= pieces_[anchor].size();
        out.truncate(out.size() - 1);
      }
      const size_t redone = done - start, kept = out.size();
      size_t end = std::min(word.size(), start + (redone <= kShort / 2 ? kShort : 8 * redone));
      if (end - start > budget) {
        out.truncate(first);
        return merge(word, out, poll);
      }
      budget -= end - start;
      if (!std::ranges::equal(window, slice(word, {start, end}))) {  // a run repeats its window
        window = slice(word, {start, end});
        window_ids.clear();
        merge(window, window_ids, poll);
      }
      out.append(window_ids);
      if (start == 0 || out[kept] == anchor) {
        done = end;
        break;
      }
      out.truncate(kept);
    }
  }
}

template <class Keep>
void ByteBpe::merge_by_heap(Bytes word, Keep keep, Buffer<Id>& out, const Poll& poll) const {
  std::vector<Symbol> symbols(word.begin(), word.end());
  const auto joiner = [&](Symbol left, Symbol right) {
    const Symbol made = pairs_.join(left, right);
    return made != kNoSymbol && keep(made) ? Join{made, made} : Join{};
  };
  u16 steps = 0;
  HeapMerger().merge(symbols, joiner, [&] {
    if (++steps == 0) poll();
  });
  for (const Symbol symbol : symbols) out.push_back(pairs_.id(symbol));
}

}  // namespace toksmith
