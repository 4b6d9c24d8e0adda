#include "engine/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace toksmith {

size_t processor_count() {
#ifdef __linux__
  cpu_set_t usable;
  if (sched_getaffinity(0, sizeof usable, &usable) == 0) return CPU_COUNT(&usable);
#endif
  return std::max(1u, std::thread::hardware_concurrency());
}

void run_on_threads(size_t count, const Poll& poll, const std::function<void(const Poll&)>& work) {
  struct Stopped {};
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto guarded = [&](auto&& action) {
    try {
      action();
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  const Poll stop_if_failed = [&] {
    if (failed.load(std::memory_order_relaxed)) throw Stopped();
  };
  const Poll own_poll = [&] {
    stop_if_failed();
    poll();
  };

  std::vector<std::future<void>> helpers;
  helpers.reserve(count);
  try {
    while (helpers.size() + 1 < count) {
      helpers.push_back(
          std::async(std::launch::async, [&] { guarded([&] { work(stop_if_failed); }); }));
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give, and those that started can do all the work.
  }
  guarded([&] { work(own_poll); });
  for (auto& helper : helpers) {
    while (helper.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
      guarded(own_poll);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace toksmith
