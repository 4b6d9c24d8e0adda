// Caching for SentencePiece's Unigram, where a segment's tokens can depend on all that came before.
//
// SentencePiece keeps one sum of floats for a whole text. The larger it is, the more it rounds, and
// rounding decides between paths that nearly tie. So the cache holds a draft for each segment: its
// best path by exact sums, and a limit on the running sum below which no rounding can overturn that
// path's margin. Past its limit, a segment is searched again, with the sum as it then stands.
#include <cmath>

#include "lookup/unigram.h"
#include "text/utf8.h"

namespace toksmith {
namespace {

// Each id of a draft has a limit above it, in steps. Those after the first have none.
constexpr int kIdBits = 22;
constexpr u32 kStep = 128, kNoLimit = 1023;

constexpr u32 kNoDraft = (1 << kIdBits) - 1;  // no id, with a limit of 0

constexpr Id id_of(u32 drafted) { return drafted & ((1 << kIdBits) - 1); }

}  // namespace

// A sum rounds by at most 2^-24 of its size, and a path has at most one sum for each character.
// So two paths drift apart by at most 2^-23 of it for each.
void Unigram::draft(Bytes word, const Lattices::Path& path, Buffer<u32>& out) const {
  const auto is_unknown = [](const Lattices::Edge& edge) { return edge.id == kNoId; };
  if (path.edges.empty() ||
      (!vocabulary_.byte_ids.empty() && std::ranges::any_of(path.edges, is_unknown)))
    return out.push_back(kNoDraft);

  const auto sums = static_cast<double>(length_of(word));
  const double largest = std::min<double>(path.margin * 0x1p23 / sums, kLargestSum);
  const double limit = std::max(largest - sums * largest_score_, 0.0);
  u32 steps = static_cast<u32>(limit / kStep);
  for (const Lattices::Edge& edge : path.edges) {
    const Id id = is_unknown(edge) ? vocabulary_.unknown : edge.id;
    for (size_t i = 0; i < edge.sums(); ++i)
      out.push_back(id | std::exchange(steps, kNoLimit) << kIdBits);
  }
}

float Unigram::settle(const Words& segments, std::span<const u32> drafts, float sum,
                      const Poll& poll, Buffer<Id>& out) const {
  const Segmenting how{poll};
  Id* end = out.room_for(drafts.size());
  const Id unknown = vocabulary_.unknown;
  Id last = kNoId;
  size_t segment = 0;
  for (size_t i = 0; i < drafts.size();) {
    const u32 steps = drafts[i] >> kIdBits;
    segment += steps != kNoLimit;
    if ((std::abs(sum) < static_cast<float>(steps * kStep)) | (steps == kNoLimit)) [[likely]] {
      const Id id = *end = id_of(drafts[i++]);
      end += (id != unknown) | (std::exchange(last, id) != unknown);  // unknowns fuse
      sum += static_cast<float>(*(id == unknown ? &unknown_score_ : &scores_[id]));
      continue;
    }
    out.end_at(end);
    last = kNoId;
    Writer writer(vocabulary_, how, out);
    sum = write_from(sum, slice(segments.text, segments[segment - 1]), writer);
    do ++i;
    while (i < drafts.size() && drafts[i] >> kIdBits == kNoLimit);
    end = out.room_for(drafts.size() - i);
  }
  out.end_at(end);
  return sum;
}

}  // namespace toksmith
