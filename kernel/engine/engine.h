// A pipeline, with the encoders that threads borrow to run it.
#pragma once

#include <atomic>
#include <memory>

#include "engine/encoder.h"

namespace toksmith {

class Engine {
 public:
  static constexpr size_t kMostThreads = 64;

  // One thread's use of an encoder, which goes back with its cache still warm. A thread looks
  // first where it last left one, so that threads which run at once each keep to their own.
  class Lease {
   public:
    explicit Lease(const Engine& engine) : engine_(engine) {
      for (size_t i = 0, home = home_; i < kMostThreads && !encoder_; ++i) {
        auto& slot = engine.idle_[(home + i) % kMostThreads].encoder;
        if (slot.load(std::memory_order_relaxed)) encoder_.reset(slot.exchange(nullptr));
      }
      if (!encoder_) encoder_ = std::make_unique<Encoder>(engine.pipeline_);
    }

    ~Lease() {
      encoder_->recycle();
      for (size_t i = 0, &home = home_; i < kMostThreads; ++i, home = (home + 1) % kMostThreads) {
        Encoder* empty = nullptr;
        if (!engine_.idle_[home].encoder.compare_exchange_strong(empty, encoder_.get())) continue;
        static_cast<void>(encoder_.release());
        break;
      }
    }

    Encoder* operator->() const { return encoder_.get(); }

   private:
    static inline thread_local size_t home_ = 0;

    const Engine& engine_;
    std::unique_ptr<Encoder> encoder_;
  };

  explicit Engine(const Image& image) : pipeline_(image) {}

  ~Engine() {
    for (const Slot& slot : idle_) delete slot.encoder.load();
  }

  const Pipeline& pipeline() const { return pipeline_; }

 private:
  struct Slot {
    u8 apart[120];  // so that no two threads write to one cache line
    std::atomic<Encoder*> encoder;
  };

  const Pipeline pipeline_;
  // No lock guards these, so a fork at any moment leaves the child nothing to wait for.
  mutable Slot idle_[kMostThreads] = {};
};

}  // namespace toksmith
