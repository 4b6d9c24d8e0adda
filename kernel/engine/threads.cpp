#include "engine/threads.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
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

bool prepare_to_throw() {
  void* const volatile room = std::malloc(32 << 10);
  if (!room) return false;
  std::free(room);
  [[maybe_unused]] const volatile int in_the_record = std::uncaught_exceptions();
  return true;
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

  std::mutex mutex;
  std::condition_variable one_ended;
  size_t ended = 0;
  const auto help = [&] {
    if (prepare_to_throw()) guarded([&] { work(stop_if_failed); });
    const std::lock_guard lock(mutex);
    ++ended;
    one_ended.notify_one();
  };
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < count) helpers.emplace_back(help);
  } catch (const std::exception&) {
    // The system has no more threads to give, and those that started can do all the work.
  }
  const auto all_end_soon = [&] {
    std::unique_lock lock(mutex);
    return one_ended.wait_for(lock, std::chrono::milliseconds(20),
                              [&] { return ended == helpers.size(); });
  };
  guarded([&] { work(own_poll); });
  while (!all_end_soon()) guarded(own_poll);
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace toksmith
