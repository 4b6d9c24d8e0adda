#include "decoding/decoder.h"

namespace toksmith {

Decoder::Decoder(const Image& image)
    : first_(image.within("first")),
      middle_(image.within("middle")),
      last_(image.within("last")),
      last_differs_(image.setting("last_differs")),
      keeps_start_(image.table<u8>("keeps_start")),
      special_(image.table<u8>("special")) {}

size_t Decoder::feed(std::span<const Id> ids, bool skip_special, Progress& progress,
                     Buffer<u8>& out) const {
  const auto is_skipped = [&](Id id) { return skip_special && is_special(id); };
  size_t end = ids.size();
  while (end > 0 && is_skipped(ids[end - 1])) --end;
  if (end == 0) return ids.size();
  decide(false, progress, out);

  if (last_differs_) --end;
  size_t at = 0;
  for (; at < end && progress.at_start; ++at) {
    if (!middle_.contains(ids[at])) return at;
    if (is_skipped(ids[at])) continue;
    out.append(first_.of(ids[at], middle_[ids[at]]));
    progress.at_start = keeps_start_.contains(ids[at]);
  }
  at += join(ids.subspan(at, end - at), skip_special, out);
  if (at < end) return at;

  if (last_differs_) {
    if (!middle_.contains(ids[end])) return end;
    out.append(middle_[ids[end]].first(shared_size(ids[end])));
    progress.undecided = ids[end];
  }
  return ids.size();
}

size_t Decoder::join(std::span<const Id> ids, bool skip_special, Buffer<u8>& out) const {
  if (!skip_special) return middle_.join(ids, out);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!middle_.contains(ids[i])) return i;
    if (!is_special(ids[i])) out.append(middle_[ids[i]]);
  }
  return ids.size();
}

void Decoder::decide(bool is_last, Progress& progress, Buffer<u8>& out) const {
  const Id id = std::exchange(progress.undecided, kNoId);
  if (id == kNoId) return;
  out.append((is_last ? last_.of(id, middle_[id]) : middle_[id]).subspan(shared_size(id)));
}

size_t Decoder::shared_size(Id id) const {
  const Bytes middle = middle_[id];
  return static_cast<size_t>(std::ranges::mismatch(middle, last_.of(id, middle)).in1 -
                             middle.begin());
}

}  // namespace toksmith
