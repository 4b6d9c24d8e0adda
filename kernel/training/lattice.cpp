#include "training/lattice.h"

#include <atomic>
#include <limits>
#include <mutex>

#include "base/errors.h"
#include "engine/threads.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

using Substring = SuffixArray::Substring;

constexpr u32 kWordEnd = Spellings::kWordEnd;
constexpr size_t kLongestWord = Spellings::kLongestWord;
constexpr size_t kJobSize = 1 << 15;      // in letters
constexpr size_t kThreadShare = 1 << 18;  // fewer letters don't repay a thread's own counts

// Puts a substring just before those that it starts.
bool in_tree_order(const Substring& a, const Substring& b) {
  return std::pair(a.first, a.length) < std::pair(b.first, b.length);
}

}  // namespace

// The forward-backward algorithm, on one word at a time. Going backward, each edge gets its share
// of all that leaves its place. Going forward, the word's count then flows along those shares.
class Lattice::Flow {
 public:
  struct Step {
    double probability;
    Id prefix;
    u32 length;
  };

  // In fixed point, so that the sums don't depend on which thread took which word.
  std::vector<std::int64_t> counts;

  explicit Flow(std::span<const Step> steps) : counts(steps.size()), steps_(steps.data()) {
    for (const Step& step : steps) widest_ = std::max<size_t>(widest_, step.length);
  }

  void add(std::span<const Id> longest, double count) {
    weigh_edges(longest);
    std::fill_n(reach_.begin(), longest.size() + 1, 0);
    reach_[0] = count;
    for (const Edge* edge = edges_.end(); edge-- != edges_.begin();) {
      const double flow = reach_[edge->start] * (edge->weight * scale_[edge->start]);
      reach_[edge->end] += flow;
      counts[edge->piece] += static_cast<std::int64_t>(flow);
    }
  }

 private:
  struct Edge {
    double weight;
    Id piece;
    u16 start, end;
  };

  void weigh_edges(std::span<const Id> longest) {
    edges_.clear();
    rest_[longest.size()] = 1;
    for (size_t start = longest.size(); start-- > 0;) {
      Edge* edge = edges_.room_for(widest_);
      double sum = 0;
      for (Id piece = longest[start]; piece != kNoId; piece = steps_[piece].prefix) {
        const size_t end = start + steps_[piece].length;
        const double weight = steps_[piece].probability * rest_[end];
        *edge++ = {weight, piece, static_cast<u16>(start), static_cast<u16>(end)};
        sum += weight;
      }
      edges_.end_at(edge);
      rest_[start] = sum;
      scale_[start] = 1 / sum;
      if (sum < 0x1p-300) rescale(start, std::min(start + widest_, longest.size()));
    }
  }

  // Only ratios matter, so products can be kept from underflowing. An edge to a place that hits
  // the cap outweighs its rivals by far more than a double's precision.
  void rescale(size_t start, size_t end) {
    for (size_t at = start; at <= end; ++at) rest_[at] = std::min(rest_[at] * 0x1p300, 0x1p700);
  }

  using Places = std::vector<double>;

  const Step* steps_;
  size_t widest_ = 0;
  Buffer<Edge> edges_;
  Places rest_ = Places(kLongestWord + 1);  // the probability of the word's rest
  Places scale_ = Places(kLongestWord + 1), reach_ = Places(kLongestWord + 1);
};

Lattice::Lattice(const WordCounts& words, std::span<const Bytes> given, Seeding seeding,
                 size_t threads, const Poll& poll) {
  const Letters letters(given);
  alphabet_ = letters.codes;
  words_ = spell_words(words, letters, poll);
  threads_ =
      std::min(threads ? threads : processor_count(), 1 + words_.letters.size() / kThreadShare);

  size_t depth = seeding.longest;
  for (const Bytes piece : given) depth = std::max(depth, length_of(piece));
  const SuffixArray suffixes(words_, static_cast<u32>(alphabet_.size() - 1), depth, threads_, poll);

  std::vector<Substring> pieces;
  for (const Bytes piece : given) {
    std::vector<u32> spelled;
    letters.spell(piece, [&](u32 letter) { spelled.push_back(letter); });
    const bool can_occur = !spelled.empty() && std::ranges::count(spelled, kWordEnd) == 0;
    const Substring found = can_occur ? suffixes.find(spelled) : Substring{};
    pieces.push_back(found.first < found.last ? found : Substring{});
  }
  std::vector<Substring> taken = pieces;
  std::vector<Substring> seeds =
      suffixes.frequent(seeding.most, seeding.longest, seeding.least_count, poll);
  std::ranges::sort(taken, in_tree_order);
  std::ranges::sort(seeds, in_tree_order);
  std::ranges::set_difference(seeds, taken, std::back_inserter(pieces), in_tree_order);
  link(suffixes.places(), pieces);
}

void Lattice::link(std::span<const u32> places, std::span<const Substring> pieces) {
  pieces_.resize(pieces.size());
  std::vector<Id> order;
  for (Id piece = 0; piece < pieces.size(); ++piece) {
    if (pieces[piece].length > 0) order.push_back(piece);
  }
  std::ranges::stable_sort(order, in_tree_order, [&](Id piece) { return pieces[piece]; });

  const size_t size = words_.letters.size();
  longest_.end_at(std::fill_n(longest_.room_for(size), size, kNoId));
  auto next = order.begin();
  Id open = kNoId;
  for (u32 i = 0; i < places.size(); ++i) {
    while (open != kNoId && pieces[open].last <= i) open = pieces_[open].prefix;
    for (; next != order.end() && pieces[*next].first == i; open = *next++)
      pieces_[*next] = {open, pieces[*next].length, places[i]};
    longest_[places[i]] = open;
  }
}

std::vector<double> Lattice::occurrences() const {
  std::vector<double> as_longest(size()), counts(size());
  for (size_t word = 0; word < words_.counts.size(); ++word) {
    for (u32 place = words_.starts[word]; longest_[place] != kNoId; ++place)
      as_longest[longest_[place]] += static_cast<double>(words_.counts[word]);
  }
  for (Id longest = 0; longest < size(); ++longest) {
    for (Id piece = longest; piece != kNoId; piece = pieces_[piece].prefix)
      counts[piece] += as_longest[longest];
  }
  return counts;
}

std::vector<double> Lattice::expected_counts(std::span<const double> probabilities,
                                             const Poll& poll) const {
  std::vector<Flow::Step> steps(size());
  for (Id i = 0; i < size(); ++i)
    steps[i] = {probabilities[i], pieces_[i].prefix, pieces_[i].length};

  const Buffer<u32>& starts = words_.starts;
  double letters = 1;
  for (size_t word = 0; word < words_.counts.size(); ++word)
    letters += static_cast<double>(words_.counts[word]) * (starts[word + 1] - starts[word]);
  const double unit = 0x1p62 / letters;

  std::vector<std::int64_t> sums(size());
  std::mutex sums_lock;
  std::atomic<size_t> next = 0;
  run_on_threads(threads_, poll, [&](const Poll& own_poll) {
    Flow flow(steps);
    for (size_t from; (from = next.fetch_add(kJobSize)) < longest_.size(); own_poll()) {
      size_t word = std::ranges::lower_bound(starts, from) - starts.begin();
      for (; word < words_.counts.size() && starts[word] < from + kJobSize; ++word) {
        flow.add({&longest_[starts[word]], starts[word + 1] - starts[word] - 1},
                 static_cast<double>(words_.counts[word]) * unit);
      }
    }
    const std::scoped_lock lock(sums_lock);
    std::ranges::transform(sums, flow.counts, sums.begin(), std::plus());
  });

  std::vector<double> counts;
  for (const std::int64_t sum : sums) counts.push_back(static_cast<double>(sum) / unit);
  return counts;
}

std::vector<double> Lattice::alternatives(std::span<const double> scores, const Poll& poll) const {
  std::vector<double> found;
  std::vector<double> rest;
  for (Id whole = 0; whole < size(); ++whole) {
    if (whole % 4096 == 0) poll();
    const auto [_, length, place] = pieces_[whole];
    rest.assign(length + 1, -std::numeric_limits<double>::infinity());
    rest[length] = 0;
    for (u32 start = length; start-- > 0;) {
      const Id longest = start == 0 ? pieces_[whole].prefix : longest_[place + start];
      for (Id piece = longest; piece != kNoId; piece = pieces_[piece].prefix) {
        const u32 end = start + pieces_[piece].length;
        if (end <= length) rest[start] = std::max(rest[start], scores[piece] + rest[end]);
      }
    }
    found.push_back(rest[0]);
  }
  return found;
}

void Lattice::keep(std::span<const u8> flags) {
  std::vector<Id> heirs(size());  // the new id of each piece, or else of its longest kept prefix
  Id kept = 0;
  for (Id piece = 0; piece < size(); ++piece) {
    if (flags[piece]) heirs[piece] = kept++;
    if (!flags[piece] && pieces_[piece].length == 1) throw BadArgument("the alphabet must stay");
  }
  for (Id piece = 0; piece < size(); ++piece) {
    Id heir = piece;
    while (heir != kNoId && !flags[heir]) heir = pieces_[heir].prefix;
    heirs[piece] = heir == kNoId ? kNoId : heirs[heir];
  }
  const auto renumber = [&](Id& piece) { piece = piece == kNoId ? kNoId : heirs[piece]; };
  std::ranges::for_each(longest_, renumber);
  for (Id piece = 0; piece < size(); ++piece) {
    renumber(pieces_[piece].prefix);
    if (flags[piece]) pieces_[heirs[piece]] = pieces_[piece];
  }
  pieces_.resize(kept);
}

std::string Lattice::text(Id piece) const {
  std::string text;
  for (const u32 letter : std::span(&words_.letters[pieces_[piece].place], pieces_[piece].length)) {
    u8 bytes[4];
    text.append(bytes, write_utf8(alphabet_[letter], bytes));
  }
  return text;
}

}  // namespace toksmith
