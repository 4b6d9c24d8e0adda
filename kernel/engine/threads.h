// Threads that last for one call, so that there is no pool for a forked child to find broken. The
// caller's thread works too, and runs Python's signal handlers ten times a second.
#pragma once

#include "base/bits.h"
#include "base/poll.h"

namespace toksmith {

// The processors that this process may use.
size_t processor_count();

// glibc allocates a thread's record of its exceptions at its first throw, and ends the process if
// it can't, as when the exception is for want of memory. This has it done now, or returns false.
bool prepare_to_throw();

// Runs `work` on up to `count` threads, the caller's among them. Only the caller's calls `poll`.
// The first exception from it or from `work` ends every thread at its next poll, and is rethrown.
void run_on_threads(size_t count, const Poll& poll, const std::function<void(const Poll&)>& work);

}  // namespace toksmith
