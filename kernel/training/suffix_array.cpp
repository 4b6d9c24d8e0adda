#include "training/suffix_array.h"

#include <atomic>
#include <numeric>
#include <tuple>

#include "engine/threads.h"

namespace toksmith {
namespace {

constexpr u32 kWordEnd = Spellings::kWordEnd;

// Sorts by as many letters as fit in a key, and then each run of equal keys by the next ones.
struct Sorter {
  struct Suffix {
    u64 key;
    u32 place;
  };

  const u32* letters;
  size_t letter_bits, depth;
  const Poll& poll;

  void sort(std::span<Suffix> suffixes, size_t from) const {
    if (from >= depth) return;
    const size_t width = std::min(64 / letter_bits, depth - from);
    for (Suffix& suffix : suffixes) suffix.key = key(letters + suffix.place + from, width);
    if (suffixes.size() > 1024) poll();
    std::ranges::sort(suffixes, {}, &Suffix::key);
    for (size_t first = 0, last; first < suffixes.size(); first = last) {
      const u64 shared = suffixes[first].key;
      for (last = first + 1; last < suffixes.size() && suffixes[last].key == shared;) ++last;
      const bool words_go_on = (shared & low_bits(letter_bits)) != kWordEnd;
      if (words_go_on && last - first > 1)
        sort(suffixes.subspan(first, last - first), from + width);
    }
  }

  u64 key(const u32* letter, size_t width) const {
    u64 packed = 0;
    for (size_t i = 0; i < width; ++i) {
      packed = packed << letter_bits | *letter;
      letter += *letter != kWordEnd;
    }
    return packed;
  }
};

// How many letters two suffixes have in common, up to `most`.
u32 shared_length(const u32* a, const u32* b, size_t most) {
  u32 length = 0;
  while (length < most && a[length] == b[length] && a[length] != kWordEnd) ++length;
  return length;
}

void keep_best(std::vector<SuffixArray::Substring>& found, size_t most) {
  if (found.size() <= most) return;
  std::ranges::nth_element(found, found.begin() + most, {}, [](const auto& substring) {
    const double covered = static_cast<double>(substring.count) * substring.length;
    return std::tuple(-covered, substring.first, substring.length);
  });
  found.resize(most);
}

}  // namespace

SuffixArray::SuffixArray(const Spellings& words, u32 letter_count, size_t depth, size_t threads,
                         const Poll& poll)
    : words_(words) {
  // After this counting sort, the suffixes that start with a letter run from its entry to the next.
  std::vector<u32> starts(letter_count + 2);
  for (const u32 letter : words.letters) starts[letter] += letter != kWordEnd;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  places_.end_at(places_.room_for(starts.back()) + starts.back());
  for (u32 place = static_cast<u32>(words.letters.size()); place-- > 0;) {
    if (const u32 letter = words.letters[place]; letter != kWordEnd)
      places_[--starts[letter]] = place;
  }

  std::atomic<u32> next = 1;
  run_on_threads(threads, poll, [&](const Poll& own_poll) {
    const Sorter sorter{words.letters.data(), size_t(std::bit_width(letter_count)), depth,
                        own_poll};
    Buffer<Sorter::Suffix> suffixes;
    for (u32 letter; (letter = next++) <= letter_count;) {
      const std::span<u32> bucket(places_.data() + starts[letter],
                                  starts[letter + 1] - starts[letter]);
      suffixes.clear();
      for (const u32 place : bucket) suffixes.push_back({0, place});
      sorter.sort(suffixes, 1);
      std::ranges::transform(suffixes, bucket.begin(), &Sorter::Suffix::place);
    }
  });
}

SuffixArray::Substring SuffixArray::find(std::span<const u32> letters) const {
  const auto order = [&](u32 place) {
    const u32* suffix = &words_.letters[place];
    const u32 shared = shared_length(suffix, letters.data(), letters.size());
    return shared == letters.size() ? 0 : suffix[shared] < letters[shared] ? -1 : 1;
  };
  const auto [first, last] = std::ranges::equal_range(places_, 0, {}, order);
  return {static_cast<u32>(first - places_.begin()), static_cast<u32>(last - places_.begin()),
          static_cast<u32>(letters.size()), 0};
}

// The substrings are the nodes of the suffix tree, which a stack finds from the lengths that
// neighbouring suffixes share (Kasai and others, 2001).
std::vector<SuffixArray::Substring> SuffixArray::frequent(size_t most, size_t longest,
                                                          u64 least_count, const Poll& poll) const {
  Buffer<u32> word_at;
  for (u32 word = 0; word < words_.counts.size(); ++word) {
    const size_t size = words_.starts[word + 1] - words_.starts[word];
    word_at.end_at(std::fill_n(word_at.room_for(size), size, word));
  }

  std::vector<Substring> found, open = {{}};
  const u32* letters = words_.letters.data();
  const u32 size = static_cast<u32>(places_.size());
  for (u32 i = 0; i < size; ++i) {
    if (i % 65536 == 0) poll();
    if (found.size() > 2 * most) keep_best(found, most);
    const u32 ahead = places_[std::min(i + 16, size - 1)];
    prefetch(letters + ahead);
    prefetch(&word_at[ahead]);

    const u32* suffix = letters + places_[i];
    const u32 length = shared_length(suffix, suffix, longest);
    if (length > open.back().length) open.push_back({i, 0, length, 0});
    open.back().count += words_.counts[word_at[places_[i]]];

    const u32 shared = i + 1 < size ? shared_length(suffix, letters + places_[i + 1], longest) : 0;
    while (open.back().length > shared) {
      Substring closed = open.back();
      closed.last = i + 1;
      open.pop_back();
      if (open.back().length < shared) open.push_back({closed.first, 0, shared, 0});
      open.back().count += closed.count;
      if (closed.length > 1 && closed.count >= least_count) found.push_back(closed);
    }
  }
  keep_best(found, most);
  return found;
}

}  // namespace toksmith
