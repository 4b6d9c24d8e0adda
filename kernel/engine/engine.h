// A pipeline, with the encoders that threads borrow to run it.
#pragma once

#include <atomic>
#include <memory>

#include "engine/encoder.h"

namespace toksmith {

class Engine {
 public:
  static constexpr size_t kMostThreads = 64;

  // One thread's use of an encoder, which goes back with its cache still warm.
  class Lease {
   public:
    explicit Lease(const Engine& engine) : engine_(engine) {
      for (auto& slot : engine.idle_) {
        if (slot.load(std::memory_order_relaxed)) encoder_.reset(slot.exchange(nullptr));
        if (encoder_) return;
      }
      encoder_ = std::make_unique<Encoder>(engine.pipeline_);
    }

    ~Lease() {
      encoder_->recycle();
      for (auto& slot : engine_.idle_) {
        Encoder* empty = nullptr;
        if (!slot.compare_exchange_strong(empty, encoder_.get())) continue;
        static_cast<void>(encoder_.release());
        break;
      }
    }

    Encoder* operator->() const { return encoder_.get(); }

   private:
    const Engine& engine_;
    std::unique_ptr<Encoder> encoder_;
  };

  explicit Engine(const Image& image, const RegexSearch& search = {}) : pipeline_(image, search) {}

  ~Engine() {
    for (auto& slot : idle_) delete slot.load();
  }

  const Pipeline& pipeline() const { return pipeline_; }

 private:
  const Pipeline pipeline_;
  // No lock guards these, so a fork at any moment leaves the child nothing to wait for.
  mutable std::atomic<Encoder*> idle_[kMostThreads] = {};
};

}  // namespace toksmith
