// Safe cuts: places where a text can be cut so that the ids of its parts join to its own. The
// part after a cut must be marked as one that resumes, so that it gets no prefix of its own,
// and it takes the `Carry` of the part before.
//
// The text around a cut is followed through the stages. No added token may touch the cut, and each
// rewriter must start afresh there, until a cutter or the scanner must end a word there, or it is
// one of the model's seams. A stretch with no safe cut is encoded whole, on one thread.
//
// A cut is proved from the text near it alone. So it holds for any request, and whatever comes
// before or after, which lets a stream be cut before its end is known.
#pragma once

#include "engine/pipeline.h"
#include "text/text.h"

namespace toksmith {

// A safe cut soon after `from`, or else the text's size.
size_t next_safe_cut(const Pipeline& pipeline, const Text& text, size_t from, const Poll& poll);

}  // namespace toksmith
