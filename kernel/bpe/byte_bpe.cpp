#include "bpe/byte_bpe.h"

#include <numeric>

#include "bpe/lone_merge.h"

namespace toksmith {

ByteBpe::ByteBpe(const Image& image)
    : pieces_(image.within("pieces")),
      pairs_(image),
      characters_(image),
      words_(image),
      longest_piece_(image.setting("longest_piece")),
      has_every_byte_(std::ranges::count(image.table<Id>("ids").first(256), kNoId) == 0),
      is_ranked_(image.setting("is_ranked")),
      merge_list_(image.table<Id>("merge_list")) {}

void ByteBpe::encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const {
  Mergers mergers(pairs_, out);
  for (size_t first = 0; first < tasks.size(); first += kGroup) {
    WordTask* others[kGroup];
    const size_t count =
        take_whole_words(tasks.subspan(first, std::min(kGroup, tasks.size() - first)), out, others);
    const bool is_alone = tasks.size() <= kGroup && count <= kFewWords;
    for (WordTask* const task : std::span(others, count)) {
      const bool is_plain = has_all(task->word);
      if (is_plain && is_alone && merge_alone(*task, pairs_, words_, pieces_, out)) continue;
      if (is_plain && add_if_short(*task, mergers)) continue;
      const size_t start = out.size();
      is_plain ? merge_any(task->word, out, poll) : merge_any(known_bytes(task->word), out, poll);
      task->ids = {start, out.size()};
    }
  }
  mergers.finish();
}

bool ByteBpe::add_if_short(WordTask& task, Mergers& mergers) const {
  const Bytes word = task.word;
  if (word.size() <= Lanes::kLongest &&
      (word.front() | word[word.size() / 2] | word.back()) < 0x80) {
    mergers.add_bytes(task, word);
    return true;
  }
  Symbol symbols[Lanes::kLongest + 4];
  const size_t count = characters_.spell(word, Lanes::kLongest, symbols);
  if (count <= Lanes::kLongest) mergers.add(task, std::span<const Symbol>(symbols, count));
  return count <= Lanes::kLongest;
}

void ByteBpe::segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const {
  Buffer<Id> ids;
  if (has_dropout(how)) {
    merge_with_dropout(known_bytes(word), how, ids);
  } else {
    WordTask task{word};
    encode({&task, 1}, ids, how.poll);
    if (!std::ranges::all_of(ids, [&](Id id) { return how.allows(id); })) {
      ids.clear();
      merge_by_heap(known_bytes(word), how, ids);
    }
  }
  locate(word, ids, out);
}

// The tokens spell the word, but for any bytes that were dropped.
void ByteBpe::locate(Bytes word, std::span<const Id> ids, std::vector<Piece>& out) const {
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

// Does the tasks whose words are pieces, lists the others, and returns their number. Each step is
// taken for all the words before the next, so that their waits for memory overlap.
size_t ByteBpe::take_whole_words(std::span<WordTask> tasks, Buffer<Id>& out,
                                 WordTask** others) const {
  u64 hashes[kGroup];
  u32 guesses[kGroup];
  for (size_t i = 0; WordTask& task : tasks) {
    const size_t size = task.word.size();
    if (task.key.size() == 0) task.key = ShortBytes::of(task.word);
    hashes[i++] = size <= ShortBytes::kMaxSize ? words_.hash(task.key)
                  : size <= longest_piece_     ? words_.hash(task.word)
                                               : 0;
  }
  words_.find_slots({hashes, tasks.size()}, guesses);

  // Lists grow by a condition's value, since a branch on it would be a coin toss.
  WordTask* likely[kGroup];
  size_t likely_count = 0, count = 0;
  for (size_t i = 0; i < tasks.size(); ++i) {
    const Symbol symbol = words_.guess(hashes[i], guesses[i]) & ~WordTable::kNeverMade;
    guesses[likely_count] = symbol;
    likely[likely_count] = others[count] = &tasks[i];
    likely_count += symbol < kNoSymbol;
    count += symbol >= kNoSymbol;
  }
  for (u32& guess : std::span(guesses, likely_count)) pieces_.prefetch(guess = pairs_.id(guess));
  for (size_t i = 0; i < likely_count; ++i) {
    WordTask& task = *likely[i];
    if (task.word.size() <= ShortBytes::kMaxSize
            ? WordTable::confirms(pieces_[guesses[i]], task.key)
            : std::ranges::equal(pieces_[guesses[i]], task.word)) {
      task.ids = {out.size(), out.size() + 1};
      out.push_back(guesses[i]);
    } else {
      others[count++] = &task;
    }
  }
  return count;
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
  if (!never_joins()) {
    return merge_in_windows(
        word, [&](Bytes window, Buffer<Id>& ids) { merge(window, ids, poll); },
        [&](Id id) { return pieces_[id].size(); }, out, poll);
  }
  Id* end = out.room_for(word.size());
  for (const u8 byte : word) *end++ = pairs_.id(byte);
  out.end_at(end);
}

void ByteBpe::merge(Bytes word, Buffer<Id>& out, const Poll& poll) const {
  WordTask task{word};
  Mergers mergers(pairs_, out);
  add_if_short(task, mergers) ? mergers.finish() : merge_by_heap(word, {poll}, out);
}

void ByteBpe::merge_by_heap(Bytes word, const Segmenting& how, Buffer<Id>& out) const {
  const auto join = [&](Symbol left, Symbol right) {
    const Symbol made = pairs_.join(left, right);
    return made != kNoSymbol && how.allows(pairs_.id(made)) ? Join{made, made} : Join{};
  };
  HeapMerger().merge(word, join, how, [&](Part part) { out.push_back(pairs_.id(part.symbol)); });
}

void ByteBpe::merge_with_dropout(Bytes word, const Segmenting& how, Buffer<Id>& out) const {
  const JoinTable joins(every_join());
  std::vector<Id> ids;
  for (const u8 byte : word) ids.push_back(pairs_.id(byte));
  HeapMerger().merge(
      ids, [&](Id left, Id right) { return joins.join(left, right, how); }, how,
      [&](Part part) { out.push_back(part.symbol); });
}

// Threads that race each build it, since a forked child could be left waiting for a lock.
const JoinTable::Tables& ByteBpe::every_join() const {
  const JoinTable::Tables* known = every_join_;
  if (known) return *known;
  auto built = std::make_unique<const JoinTable::Tables>(compile_every_join());
  return every_join_.compare_exchange_strong(known, built.get()) ? *built.release() : *known;
}

JoinTable::Tables ByteBpe::compile_every_join() const {
  std::vector<Bytes> pieces;
  for (Id id = 0; id < pieces_.size(); ++id) pieces.push_back(pieces_[id]);
  if (!is_ranked_) return JoinTable::compile(listed_merges(pieces, merge_list_, 0));
  std::vector<u32> ranks(pieces.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return JoinTable::compile(ranked_merges(pieces, ranks));
}

}  // namespace toksmith
