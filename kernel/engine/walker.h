// Takes a text through the stages, depth first, on one thread.
#pragma once

#include "engine/pipeline.h"
#include "engine/sink.h"

namespace toksmith {

class Walker {
 public:
  explicit Walker(const Pipeline& pipeline)
      : pipeline_(pipeline), scratch_(pipeline.stages.size()) {}

  void walk(Bytes text, const Request& request, Sink& sink);

  // Lets go of any buffer that a huge text has stretched.
  void recycle();

 private:
  struct Stretch {
    Bytes text;
    size_t stage;
    size_t opening;  // how many of its first bytes come from the original's very start
  };

  // Each stage has its own, since its output is in use while the later ones run.
  struct Scratch {
    Buffer<u8> text;
    Buffer<Range> ranges;
    Words words;
  };

  void run(const Stretch& stretch);
  void run(const AddedTokens& tokens, const Stretch& stretch);
  void run(const Rewriting& rewriting, const Stretch& stretch);
  void run(const Cutting& cutting, const Stretch& stretch);
  void run(const ScanRule& rule, const Stretch& stretch);
  void pass_on(const Stretch& stretch, Range part);
  bool is_last(const Stretch& stretch) const {
    return stretch.stage + 1 == pipeline_.stages.size();
  }
  size_t tile_end(const ScanRule& rule, Bytes text, size_t start) const;

  const Pipeline& pipeline_;
  std::vector<Scratch> scratch_;
  const Request* request_ = nullptr;
  Sink* sink_ = nullptr;
  bool keeps_ranges_ = false;
  u8 stretches_ = 0;  // counts to the next poll
};

}  // namespace toksmith
