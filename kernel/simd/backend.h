// The vector loops, compiled once for each instruction set and chosen at run time.
//
// Each set's file defines `Block`, 64 bytes in registers, and then includes `loops.inc`, which is
// written in terms of `Block` alone.
#pragma once

#include <string_view>
#include <vector>

#include "engine/word_cache.h"
#include "model/seams.h"
#include "patterns/characters.h"
#include "simd/lanes.h"
#include "simd/words.h"
#include "steps/scan_rule.h"

#if defined(__x86_64__) || defined(_M_X64)
#define TOKSMITH_X86
#elif defined(__aarch64__) || defined(_M_ARM64)
#define TOKSMITH_ARM
#endif

namespace toksmith {

// How a set of strings can begin. An empty list stands for any byte.
struct Openings {
  Bytes first, later;
  size_t distance;  // between those two bytes
};

struct Backend {
  const char* name;

  // The first position from `from` on where a byte is at least `least`, or else the text's size.
  size_t (*find_at_least)(Bytes text, size_t from, u8 least);

  // Likewise, the first position where one of the strings could begin.
  size_t (*find_opening)(Bytes text, size_t from, const Openings& openings);

  // Cuts a text into words, and those at their seams if there are any to look for.
  void (*scan)(const ScanRule& rule, Bytes text, const Seams* seams, Words& words);

  // Cuts one word into its segments.
  void (*cut_at_seams)(const Seams& seams, Bytes text, Words& words);

  // Counts the characters of a padded text, and writes their heads, and their kinds as symbols.
  void (*read_kinds)(const CodeTable& kinds, Bytes padded_text, Characters& out);

  // Lists the words that start, and end, at the characters whose flags are 0. With no flags for the
  // ends, each word ends where the next starts.
  void (*list_marked)(const Characters& text, const std::int8_t* starts, const std::int8_t* ends,
                      const Seams* seams, Words& words);

  // These write past the end that they return, by up to 64 items.

  // For `Flagged`.
  u32* (*find_flagged)(const CodeTable& table, Bytes padded_text, u8 if_doubled, u32* out);

  // Copies the first `size` bytes, and replaces those that are ASCII by a table of 128.
  void (*translate)(Bytes text, size_t size, const u8* table, u8* out);

  // `content` has 1 to 4 bytes. It writes up to 128 bytes too many.
  u8* (*replace_byte)(Bytes text, u8 old, Bytes content, u8* out);

  // Code points of 1, 2 or 4 bytes each to UTF-8.
  u8* (*transcode)(const void* units, size_t count, size_t unit_size, u8* out);

  // Writes the place that each word's home points to. That is the word's own, unless it is long,
  // away from home or new. It lists those in `others`, with up to 64 more items, and returns their
  // number.
  size_t (*find_at_home)(const WordCache::View& cache, const Words& words, Range group,
                         WordCache::Place* places, u32* others);

  // Writes `table.slot` of each hash.
  void (*find_slots)(const PerfectHash& table, std::span<const u64> hashes, u32* slots);

  // Looks up the pairs that the lanes have asked about.
  void (*make_offers)(const PairRanks& ranks, Lanes& lanes);

  // Makes the next merge in each of these rows, and asks about the new pairs. It keeps the rows
  // that had one to make at the front, and returns their number.
  size_t (*merge_once)(const PairRanks& ranks, Lanes& lanes, std::span<Lanes::Row> rows);

  // Copies a JSON string's text, from `at` after its opening quote, and moves `at` past the closing
  // one. It gives null if the string is bad, has a lone surrogate, or is the last thing in `text`.
  u8* (*read_json_string)(Bytes text, size_t& at, u8* out);
};

extern const Backend kAvx512, kAvx2, kNeon, kPortable;

// Those that this processor can run, the fastest first.
std::vector<const Backend*> available_backends();

// The one in use: the fastest, unless `use_backend` has named another.
const Backend& backend();
void use_backend(std::string_view name);

}  // namespace toksmith
