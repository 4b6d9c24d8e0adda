// The rewriters that know no Unicode: replacing, prefixing, stripping and spelling bytes.
#pragma once

#include "text/rewriter.h"

namespace toksmith {

// Null if the image's kind is none of these.
std::unique_ptr<Rewriter> make_edit(const Image& image);

}  // namespace toksmith
