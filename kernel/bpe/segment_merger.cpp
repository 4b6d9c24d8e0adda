#include "bpe/segment_merger.h"

#include "bpe/window_merge.h"

namespace toksmith {

void SegmentMerger::merge() {
  const std::span<const Symbol> symbols = symbols_;
  parts_.clear();
  if (symbols.size() <= kShortWord || has_dropout(how_)) return merge_plainly(symbols, parts_);
  merge_in_windows(
      symbols, [&](auto window, Buffer<Part>& out) { merge_plainly(window, out); },
      [](Part part) { return part.size; }, parts_, how_.poll);
}

void SegmentMerger::merge_plainly(std::span<const Symbol> symbols, Buffer<Part>& out) {
  if (symbols.size() <= kShortWord && !has_dropout(how_)) return merge_short(symbols, out);
  heap_.merge(
      symbols, [&](Symbol left, Symbol right) { return joins_.join(left, right, how_); }, how_,
      [&](Part part) { out.push_back(part); });
}

// An offer is a pair's rank above its position, so the least is the next merge.
void SegmentMerger::merge_short(std::span<const Symbol> symbols, Buffer<Part>& out) const {
  constexpr u32 kNoOffer = Join::kNever << 6;
  const u32 size = static_cast<u32>(symbols.size());
  if (size == 0) return;
  Part parts[kShortWord];  // by the position where each starts
  Symbol made[kShortWord];
  u32 offers[kShortWord], previous[kShortWord];
  const auto offer = [&](u32 at) {
    const u32 next = at + parts[at].size;
    const Join join =
        next < size ? joins_.join(parts[at].symbol, parts[next].symbol, how_) : Join{};
    if (next < size) previous[next] = at;
    offers[at] = join.rank << 6 | at;
    made[at] = join.symbol;
  };
  for (u32 at = 0; at < size; ++at) parts[at] = {symbols[at], 1};
  for (u32 at = 0; at < size; ++at) offer(at);

  while (true) {
    u32 best = kNoOffer;
    for (u32 at = 0; at < size; ++at) best = std::min(best, offers[at]);
    if (best == kNoOffer) break;
    const u32 at = best & 63, gone = at + parts[at].size;
    parts[at] = {made[at], parts[at].size + parts[gone].size};
    offers[gone] = kNoOffer;
    offer(at);
    if (at > 0) offer(previous[at]);
  }
  for (u32 at = 0; at < size; at += parts[at].size) out.push_back(parts[at]);
}

}  // namespace toksmith
