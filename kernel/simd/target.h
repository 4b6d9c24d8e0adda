// Compiles the code between the two macros for a wider instruction set.
//
// A compiler flag would not do: it would also widen the file's copies of shared inline functions,
// and the linker might pick those for a processor that can't run them. So every header is
// included before TOKSMITH_TARGET, and all that follows it is in an unnamed namespace.
#pragma once

#define TOKSMITH_PRAGMA(text) _Pragma(#text)

#if defined(__clang__)
#define TOKSMITH_TARGET(features) \
  TOKSMITH_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TOKSMITH_END_TARGET TOKSMITH_PRAGMA(clang attribute pop)
#elif defined(__GNUC__)
#define TOKSMITH_TARGET(features) \
  TOKSMITH_PRAGMA(GCC push_options) TOKSMITH_PRAGMA(GCC target(features))
#define TOKSMITH_END_TARGET TOKSMITH_PRAGMA(GCC pop_options)
#else
#define TOKSMITH_TARGET(features)
#define TOKSMITH_END_TARGET
#endif
