// Letting go of the GIL, and taking it back.
#pragma once

#include <nanobind/nanobind.h>

#include <thread>

#include "engine/threads.h"

namespace toksmith::python {

// At exit, Python ends a daemon thread that asks for the GIL by unwinding it, which C++ frames
// can't survive. So the thread sleeps until the process ends, as it does from Python 3.14 on.
// `call` is a call into Python's C interface, which throws nothing else.
auto or_sleep(auto call) {
  try {
    return call();
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

class HoldGil {
 public:
  HoldGil() = default;
  HoldGil(const HoldGil&) = delete;
  ~HoldGil() { PyGILState_Release(state_); }

 private:
  const PyGILState_STATE state_ = or_sleep(PyGILState_Ensure);
};

// From this many characters on, a call takes longer than handing the GIL over does.
inline constexpr size_t kLongCall = 4096;

// Lets other threads run during a long call. Where there is no GIL, it lets the collector run.
class ReleaseIfLong {
 public:
  explicit ReleaseIfLong(size_t size) : state_(size >= kLongCall ? PyEval_SaveThread() : nullptr) {
    if (state_) prepare_to_throw();
  }
  ReleaseIfLong(const ReleaseIfLong&) = delete;
  ~ReleaseIfLong() {
    if (state_) or_sleep([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* const state_;
};

}  // namespace toksmith::python
