// Takes a text through the stages, depth first, on one thread.
#pragma once

#include "engine/pipeline.h"
#include "engine/sink.h"

namespace toksmith {

class Walker {
 public:
  explicit Walker(const Pipeline& pipeline)
      : pipeline_(pipeline), scratch_(pipeline.stages.size() + 1) {}

  // `resumes` is as for a `Text`.
  void walk(Bytes text, bool resumes, const Request& request, Sink& sink);

  // Takes a word through the stages that a cached sink skips.
  void walk_tail(Bytes word, const Request& request, Sink& sink);

  // Lets go of any buffer that a huge text has stretched.
  void recycle();

 private:
  struct Stretch {
    Bytes text;
    size_t stage;
    size_t opening;  // how many of its first bytes come from the original's very start
    bool resumes;    // it is the rest of a stretch, after a safe cut

    // A safe cut ends a word, so the words of a stretch resume nothing.
    Stretch afresh() const { return {text, stage, opening, false}; }
  };

  // Each stage has its own, since its output is in use while the later ones run.
  struct Scratch {
    Buffer<u8> text;
    Buffer<Range> ranges;
    Characters characters;
    Words words;
  };

  void start(const Request& request, Sink& sink);
  void run(const Stretch& stretch);
  void run(const AddedTokens& tokens, const Stretch& stretch);
  void run(const Rewriting& rewriting, const Stretch& stretch);
  void run(const Cutting& cutting, const Stretch& stretch);
  void run(const ScanRule& rule, const Stretch& stretch);
  void run(const Patterns& patterns, const Stretch& stretch);
  void cut_in_tiles(const auto& step, const Stretch& stretch, const auto& cut);
  void pass_on(const Stretch& stretch, Range part);
  void give_segments(Bytes word);
  void give(const Words& words, size_t start);
  bool is_last(const Stretch& stretch) const { return stretch.stage + 1 == end_; }
  size_t tile_end(const auto& step, Bytes text, size_t start) const;

  const Pipeline& pipeline_;
  std::vector<Scratch> scratch_;
  const Request* request_ = nullptr;
  Sink* sink_ = nullptr;
  size_t end_ = 0;                // of the stages to run
  const Seams* seams_ = nullptr;  // if words are to be cut at them
  bool keeps_ranges_ = false;
  u8 stretches_ = 0;  // counts to the next poll
};

}  // namespace toksmith
