#include "engine/batch.h"

#include <map>
#include <mutex>
#include <numeric>
#include <shared_mutex>

#include "engine/cuts.h"
#include "engine/threads.h"

namespace toksmith {
namespace {

// A job's text and ids then fit in a core's own cache.
constexpr size_t kLargestJob = 128 << 10;

using Part = Encoder::Part;

// Long texts are cut into parts, and consecutive parts are grouped into jobs of about one size.
struct Plan {
  Plan(const Pipeline& pipeline, std::span<const Text> texts, size_t job_size, const Poll& poll) {
    size_t filled = job_size;
    for (size_t i = 0; i < texts.size(); ++i) {
      size_t start = 0;
      do {
        const size_t end = next_safe_cut(pipeline, texts[i], start + job_size, poll);
        if (filled >= job_size) {
          job_starts.push_back(parts.size());
          filled = 0;
        }
        parts.push_back({&texts[i], {start, end}, texts[i].carry});
        filled += end - start + 16;  // even an empty text takes some time
        start = end;
      } while (start < texts[i].size());
    }
    job_starts.push_back(parts.size());
    counts.resize(parts.size());
    sums = std::vector<Sum>(pipeline.carries() ? parts.size() : 0);
    for (size_t i = 1; i < sums.size(); ++i) {
      if (parts[i].range.start > 0) parts[i].carry.before = parts[i - 1].carry.after = &sums[i];
    }
  }

  size_t jobs() const { return job_starts.size() - 1; }
  std::span<Part> job(size_t i) {
    return {&parts[job_starts[i]], job_starts[i + 1] - job_starts[i]};
  }

  std::vector<Part> parts;
  std::vector<size_t> counts;  // of each part's ids
  std::vector<size_t> job_starts;
  std::vector<Sum> sums;  // at each part's start
};

// Joins the jobs' ids in order, whatever order they finish in. A job gets its place once all those
// before it are done, and is copied there by whichever thread then holds it, outside the lock.
class Joiner {
 public:
  explicit Joiner(Buffer<Id>& out) : out_(out) {}

  // Takes the contents of `ids`, and leaves an empty buffer for the next job.
  void deliver(size_t job, Buffer<Id>& ids) {
    std::unique_lock lock(mutex_);
    waiting_[job] = std::move(ids);
    while (auto due = waiting_.extract(next_)) {
      ++next_;
      Buffer<Id>& part = due.mapped();
      if (!out_.has_room_for(part.size())) {
        const std::unique_lock nobody_copies(address_);
        out_.room_for(part.size());
      }
      Id* const place = out_.end();
      out_.end_at(place + part.size());
      {
        const std::shared_lock stays_put(address_);
        lock.unlock();
        std::ranges::copy(part, place);
      }
      lock.lock();
      part.clear();
      spare_.push_back(std::move(part));
    }
    if (spare_.empty()) return;
    ids = std::move(spare_.back());
    spare_.pop_back();
  }

 private:
  Buffer<Id>& out_;
  std::mutex mutex_;
  std::shared_mutex address_;
  std::map<size_t, Buffer<Id>> waiting_;
  std::vector<Buffer<Id>> spare_;
  size_t next_ = 0;
};

size_t thread_count(size_t asked, size_t size) {
  if (size < 2 * kSmallestShare) return 1;
  return std::min({asked ? asked : processor_count(), size / kSmallestShare, Engine::kMostThreads});
}

}  // namespace

Batch encode_batch(const Engine& engine, std::span<const Text> texts, const Request& request,
                   Keep keep) {
  size_t size = 0;
  for (const Text& text : texts) size += text.size();
  const size_t threads = thread_count(request.threads, size);
  const size_t job_size = threads == 1 ? kLargestJob : std::min(size / threads / 4, kLargestJob);
  Plan plan(engine.pipeline(), texts, job_size, request.poll);

  Batch batch;
  if (keep == Keep::kIds) batch.ids.room_for(size / 2);  // pages that stay untouched cost nothing
  const bool in_place = keep == Keep::kIds && threads == 1;
  Joiner joiner(batch.ids);
  std::atomic<size_t> next_job = 0;
  run_on_threads(std::min(threads, plan.jobs()), request.poll, [&](const Poll& poll) {
    const Request own = request.for_thread(poll);
    const Engine::Lease encoder(engine);
    Buffer<Id>& out = in_place ? batch.ids : encoder->spare_ids();
    for (size_t job; (job = next_job++) < plan.jobs();) {
      poll();
      if (keep == Keep::kCounts) out.clear();
      size_t before = out.size();
      encoder->encode(plan.job(job), own, out);
      for (Part& part : plan.job(job))
        plan.counts[&part - plan.parts.data()] = part.end - std::exchange(before, part.end);
      if (keep == Keep::kIds && !in_place) joiner.deliver(job, out);
    }
  });
  batch.ids.shrink_to_fit();

  std::int64_t* const bounds = batch.bounds.room_for(texts.size() + 1);
  batch.bounds.end_at(std::fill_n(bounds, texts.size() + 1, 0));
  for (size_t i = 0; i < plan.parts.size(); ++i)
    bounds[plan.parts[i].text - texts.data() + 1] += static_cast<std::int64_t>(plan.counts[i]);
  std::partial_sum(batch.bounds.begin(), batch.bounds.end(), bounds);
  return batch;
}

}  // namespace toksmith
