// Lists of ints for Python. Making an int costs more than finding a token, so they are shared.
#pragma once

#include "engine/trace.h"
#include "python/convert.h"

namespace toksmith::python {

nb::list to_list(std::span<const Id> ids);

// A tuple of its start and its end for one range of each token.
nb::list to_pairs(std::span<const Token> tokens, Range Token::* range);

}  // namespace toksmith::python
