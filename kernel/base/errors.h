// What the kernel throws at bad input. The binding turns each into one of `toksmith.errors`.
#pragma once

#include <stdexcept>

namespace toksmith {

// An argument that a call can't take.
struct BadArgument : std::runtime_error {
  using runtime_error::runtime_error;
};

// A text on which a tokenizer would pass one of its limits.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

// Tables that are damaged, or that can't be built.
struct BadTables : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace toksmith
