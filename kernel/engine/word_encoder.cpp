// The cost of a word is mostly the wait for memory. So every loop here takes one step for many
// words, asking for what the next step will need, and the words that need more are put off until
// there are enough of them to wait together.
#include "engine/word_encoder.h"

namespace toksmith {
namespace {

constexpr size_t kGroup = 256;
constexpr size_t kEnoughGaps = 256;

}  // namespace

void WordEncoder::encode(Bytes text, std::span<const Range> words, const Request& request,
                         Buffer<Id>& out) {
  gaps_.clear();
  for (const Range range : words) {
    const Bytes word = slice(text, range);
    const ShortBytes key = range.start + 16 <= text.size()
                               ? ShortBytes::read(word.data(), word.size())
                               : ShortBytes::of(word);
    if (const WordCache::Entry& entry = *cache_.table().home(key); entry.key == key) {
      out.append({entry.ids, entry.count});
      continue;
    }
    gaps_.push_back({key, word, out.size()});
    if (gaps_.size() >= kEnoughGaps) {
      request.poll();
      fill_gaps(request, out);
    }
  }
  if (gaps_.size() > 0) fill_gaps(request, out);
}

void WordEncoder::encode(const Words& words, const Request& request, Buffer<Id>& out) {
  gaps_.clear();
  for (size_t first = 0; first < words.size(); first += kGroup) {
    encode_hits(words, {first, std::min(first + kGroup, words.size())}, out);
    if (gaps_.size() >= kEnoughGaps) fill_gaps(request, out);
  }
  if (gaps_.size() > 0) fill_gaps(request, out);
}

// A hit copies a fixed number of ids, used or not, and moves on by its count.
void WordEncoder::encode_hits(const Words& words, Range group, Buffer<Id>& out) {
  ShortBytes keys[kGroup];
  const WordCache::Entry* homes[kGroup];
  const WordCache::Table table = cache_.table();
  const u8* const text = words.text.data();
  const u32* const bounds = &words.bounds[group.start];
  const size_t count = group.size();
  for (size_t i = 0; i < count; ++i) {
    keys[i] = ShortBytes::read(text + bounds[i], bounds[i + 1] - bounds[i]);
    prefetch(homes[i] = table.home(keys[i]));
  }

  Id* end = out.room_for(WordCache::kCopied * count);
  Gap* gap = gaps_.room_for(count);
  for (size_t i = 0; i < count; ++i) {
    const WordCache::Entry& entry = *homes[i];
    const u32 ids = entry.count;
    if (entry.key == keys[i]) [[likely]] {
      std::memcpy(end, &entry.ids, sizeof entry.ids + sizeof entry.count);
      end += ids;
    } else if (entry.key == WordCache::flagged(keys[i])) {
      std::memcpy(end, table.spilled + entry.ids[0], WordCache::kCopied * sizeof(Id));
      end += ids;
    } else {
      *gap++ = {
          keys[i], {text + bounds[i], text + bounds[i + 1]}, static_cast<size_t>(end - out.data())};
    }
  }
  gaps_.end_at(gap);
  out.end_at(end);
}

void WordEncoder::fill_gaps(const Request& request, Buffer<Id>& out) {
  late_ids_.clear();
  tasks_.clear();
  task_keys_.clear();
  for (Gap& gap : gaps_) {
    gap.key = WordCache::full_key(gap.key, gap.word);
    prefetch(cache_.table().home(gap.key));
  }
  for (const Gap& gap : gaps_) cache_.prefetch_rest(gap.key);
  for (Gap& gap : gaps_) {
    const size_t start = late_ids_.size();
    if (!cache_.find(gap.key, gap.word, late_ids_)) gap.task = task_for(gap);
    gap.ids = {start, late_ids_.size()};
  }
  if (tasks_.size() > 0) pipeline_.model->encode(tasks_, late_ids_, request.poll);
  for (size_t i = 0; i < tasks_.size(); ++i) learn(task_keys_[i], tasks_[i], request);
  cache_.make_room();

  // From the back, each stretch of hits moves up to let in the ids of the gaps before it.
  size_t room = 0;
  for (Gap& gap : gaps_) {
    if (gap.task != kNoTask) gap.ids = tasks_[gap.task].ids;
    room += gap.ids.size();
  }
  Id* end = out.room_for(room);
  out.end_at(end + room);
  for (size_t i = gaps_.size(); i-- > 0;) {
    const Gap& gap = gaps_[i];
    Id* const place = out.data() + gap.place;
    std::copy_backward(place, end, end + room);
    room -= gap.ids.size();
    std::copy_n(late_ids_.data() + gap.ids.start, gap.ids.size(), place + room);
    end = place;
  }
  gaps_.clear();
}

// A new word often comes several times at once, as a name does, and is then encoded only once.
u32 WordEncoder::task_for(const Gap& gap) {
  u16& recent = recent_tasks_[mix(gap.key.low ^ gap.key.high) % std::size(recent_tasks_)];
  if (recent >= tasks_.size() || task_keys_[recent] != gap.key ||
      !std::ranges::equal(tasks_[recent].word, gap.word)) {
    recent = static_cast<u16>(tasks_.size());
    tasks_.push_back({gap.word});
    task_keys_.push_back(gap.key);
  }
  return recent;
}

// A word that yields a special token has ids that depend on the request, so it is not kept.
void WordEncoder::learn(ShortBytes key, WordTask& task, const Request& request) {
  const std::span<const Id> ids(late_ids_.data() + task.ids.start, task.ids.size());
  const auto is_guarded = [&](Id id) { return pipeline_.guarded.contains(id); };
  if (std::ranges::none_of(ids, is_guarded)) return cache_.insert(key, task.word, ids);

  std::vector<Piece> pieces;
  pipeline_.model->segment(task.word, request.segmenting(pipeline_), pieces);
  task.ids = {late_ids_.size(), late_ids_.size() + pieces.size()};
  for (const Piece& piece : pieces) late_ids_.push_back(piece.id);
}

}  // namespace toksmith
