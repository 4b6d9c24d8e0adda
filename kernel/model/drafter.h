// For a model whose segments have their tokens nearly always, but not always, whatever is around.
//
// The word cache holds a draft of each segment in place of its ids. Drafts depend on nothing but
// the segment, so any thread can make them. Settling then turns a part's drafts into ids, in order.
#pragma once

#include "model/model.h"
#include "text/carry.h"

namespace toksmith {

class Drafter {
 public:
  // Marks an id among the drafts that is not the model's, such as an added token's.
  static constexpr u32 kToken = 1 << 23;

  // As `Model::encode`, for segments.
  virtual void draft(std::span<WordTask> tasks, Buffer<u32>& out, const Poll& poll) const = 0;

  // Appends the ids of a part between safe cuts. It waits for any sum that the part starts from.
  virtual void settle(std::span<const u32> drafts, Carry carry, const Segmenting& how,
                      Buffer<Id>& out) const = 0;

  // Whether a part's ids depend on its `Carry`.
  virtual bool carries() const = 0;

  // Whether a character is never unknown. Unknown ones fuse, so a safe cut needs one that is not.
  virtual bool knows(Bytes character) const = 0;

 protected:
  ~Drafter() = default;
};

}  // namespace toksmith
