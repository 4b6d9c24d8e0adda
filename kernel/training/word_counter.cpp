#include "training/word_counter.h"

#include <map>
#include <random>

#include "base/short_bytes.h"
#include "engine/cuts.h"
#include "engine/threads.h"

namespace toksmith {
namespace {

constexpr size_t kShards = 32;
constexpr size_t kPart = 64 << 10;  // of a text, for one thread
constexpr size_t kCutWord = 1024;
constexpr size_t kRecentBits = 14;
constexpr size_t kOutbox = 1024;  // in the units of `Records`

// The memory that training takes for words, in the counter and then in the learner.
u64 cost(u64 words, u64 bytes) { return 64 * words + 16 * bytes; }

// Orders words for pruning. A hash decides among equals, or words seen once would all go together.
std::pair<u64, u8> worth(const Record& record) {
  return {record.count, static_cast<u8>(hash_bytes(record.word()))};
}

}  // namespace

// One thread's way to the shards. Whatever it holds counts only after `flush`.
class WordCounter::Collector final : public Sink {
 public:
  explicit Collector(WordCounter& counter) : counter_(counter), outboxes_(counter.shards_.size()) {}

  void token(Id, Bytes, Range) override {}

  void word(Bytes text, Range range) override {
    if (range.size() > ShortBytes::kMaxSize || counter_.keeps_order_)
      return send_long(slice(text, range));
    const ShortBytes key = range.start + 16 <= text.size()
                               ? ShortBytes::read(&text[range.start], range.size())
                               : ShortBytes::of(slice(text, range));
    Recent& recent = recent_[(key.low * kSpread + key.high * kScatter) >> (64 - kRecentBits)];
    if (!(recent.key == key)) {
      send(recent);
      recent = {key, 0};
    }
    ++recent.count;
  }

  void send(Bytes word, u64 count) {
    if (count == 0 || word.empty()) return;
    const u64 hash = hash_bytes(word, counter_.seed_);
    const size_t shard = (hash >> 32) * outboxes_.size() >> 32;
    outboxes_[shard].append({count, static_cast<u32>(hash), static_cast<u32>(word.size())}, word);
    if (outboxes_[shard].size() >= kOutbox) deliver(shard);
  }

  void flush() {
    for (Recent& recent : recent_) send(std::exchange(recent, {}));
    for (size_t shard = 0; shard < outboxes_.size(); ++shard) deliver(shard);
  }

 private:
  struct Recent {
    ShortBytes key;
    u64 count;
  };

  // A word that would take half the budget goes in parts, or pruning could only drop all of it.
  void send_long(Bytes word) {
    const bool is_cut = cost(1, word.size()) > counter_.budget_ / 2;
    while (is_cut && word.size() > kCutWord + 3) {
      size_t size = kCutWord;
      while (size < kCutWord + 3 && is_continuation(word[size])) ++size;
      send(word.first(size), 1);
      word = word.subspan(size);
    }
    send(word, 1);
  }

  void send(const Recent& recent) {
    send({reinterpret_cast<const u8*>(&recent.key), recent.key.size()}, recent.count);
  }

  void deliver(size_t shard) {
    const std::lock_guard lock(counter_.shards_[shard].mutex);
    counter_.shards_[shard].tally.add(outboxes_[shard]);
    outboxes_[shard].clear();
  }

  WordCounter& counter_;
  std::vector<Recent> recent_ = std::vector<Recent>(size_t{1} << kRecentBits);
  std::vector<Records> outboxes_;
};

WordCounter::WordCounter(bool keeps_order, u64 budget)
    : keeps_order_(keeps_order),
      budget_(budget),
      seed_(mix(std::random_device()())),
      shards_(keeps_order ? 1 : kShards) {}

void WordCounter::count(const Engine& engine, std::span<const Text> texts, const Request& request) {
  std::vector<Text> parts;
  size_t size = 0;
  for (const Text& text : texts) {
    for (size_t start = 0, end; start < text.size(); start = end) {
      end = next_safe_cut(engine.pipeline(), text, start + kPart, request.poll);
      parts.push_back(text.part({start, end}));
    }
    size += text.size();
  }
  const size_t threads = keeps_order_
                             ? 1
                             : std::min({request.threads ? request.threads : processor_count(),
                                         size / kPart + 1, Engine::kMostThreads});
  std::atomic<size_t> next = 0;
  run_on_threads(threads, request.poll, [&](const Poll& poll) {
    const Request own = request.for_thread(poll);
    const Engine::Lease encoder(engine);
    Collector collector(*this);
    for (size_t part; (part = next++) < parts.size();) {
      poll();
      encoder->walk(parts[part], own, collector);
    }
    collector.flush();
  });
  prune(request.poll);
}

void WordCounter::add(const WordCounts& words, double weight, const Poll& poll) {
  Collector collector(*this);
  const u64 whole = static_cast<u64>(weight);
  const double fraction = weight - static_cast<double>(whole);
  for (size_t i = 0; i < words.size(); ++i) {
    if (i % 4096 == 0) poll();
    const double chance = static_cast<double>(hash_bytes(words.word(i)) >> 11) * 0x1p-53;
    const double rest = static_cast<double>(words.counts[i]) * fraction;
    const u64 down = static_cast<u64>(rest);
    collector.send(words.word(i),
                   words.counts[i] * whole + down + (rest > static_cast<double>(down) + chance));
  }
  collector.flush();
  prune(poll);
}

// A quarter of the budget is freed, so that the next pruning is some way off.
void WordCounter::prune(const Poll& poll) {
  u64 total = 0;
  for (const Shard& shard : shards_) total += cost(shard.tally.words(), shard.tally.bytes());
  if (total <= budget_) return;

  std::map<std::pair<u64, u8>, u64> costs;
  for (const Shard& shard : shards_) {
    poll();
    shard.tally.records().each(
        [&](const Record& record) { costs[worth(record)] += cost(1, record.size); });
  }
  auto last_dropped = costs.begin();
  while ((total -= last_dropped->second) > budget_ / 4 * 3) ++last_dropped;
  for (Shard& shard : shards_) {
    poll();
    shard.tally.keep_if([&](const Record& record) {
      if (worth(record) > last_dropped->first) return true;
      pruned_ += record.count;
      return false;
    });
  }
}

WordCounts WordCounter::finish(std::span<const u32> alphabet, const Poll& poll) {
  struct Entry {
    u64 head;
    const Record* record;
  };
  Buffer<Entry> entries;
  for (const Shard& shard : shards_) {
    shard.tally.records().each(
        [&](const Record& record) { entries.push_back({head_of(record.word()), &record}); });
  }
  if (!keeps_order_) {
    size_t steps = 0;
    std::sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) {
      if (a.head != b.head) return a.head < b.head;
      if (++steps % 4096 == 0) poll();
      return std::ranges::lexicographical_compare(a.record->word(), b.record->word());
    });
  }

  WordCounts words;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i % 4096 == 0) poll();
    if (i + 8 < entries.size()) prefetch(entries[i + 8].record);
    const Bytes word = entries[i].record->word();
    if (alphabet.empty()) {
      words.text.append(word);
    } else {
      u8* out = words.text.room_for(4 * word.size());
      for (const u8 byte : word) out = write_utf8(alphabet[byte], out);
      words.text.end_at(out);
    }
    words.ends.push_back(words.text.size());
    words.counts.push_back(entries[i].record->count);
  }
  for (Shard& shard : shards_) shard.tally = {};
  return words;
}

}  // namespace toksmith
