#include "engine/tail.h"

namespace toksmith {
namespace {

// Copies the words, and notes in each task where its word is.
class Collector final : public Sink {
 public:
  Collector(Buffer<u8>& text, Buffer<WordTask>& tasks) : text_(text), tasks_(tasks) {}

  void token(Id, Bytes, Range) override {}  // added tokens are found before any word is cut
  void word(Bytes text, Range word) override {
    tasks_.push_back({{}, {text_.size(), text_.size() + word.size()}});
    text_.append(slice(text, word));
  }

 private:
  Buffer<u8>& text_;
  Buffer<WordTask>& tasks_;
};

class Locator final : public Sink {
 public:
  Locator(const Pipeline& pipeline, const Request& request, std::vector<Piece>& pieces,
          Buffer<Located>& out)
      : pipeline_(pipeline), request_(request), pieces_(pieces), out_(out) {}

  bool lasts = true;

  void token(Id, Bytes, Range) override {}
  void word(Bytes text, Range word) override {
    pieces_.clear();
    pipeline_.model->segment(slice(text, word), {request_.poll}, pieces_);
    if (std::ranges::any_of(
            pieces_, [&](const Piece& piece) { return pipeline_.guarded.contains(piece.id); })) {
      lasts = false;
      pieces_.clear();
      pipeline_.model->segment(slice(text, word), request_.segmenting(pipeline_), pieces_);
    }
    add_pieces(word);
  }

  void add_pieces(Range word) {
    if (pieces_.empty()) pieces_.push_back({Located::kNothing, {0, word.size()}});
    for (const auto& [id, range] : pieces_) {
      out_.push_back({id, false, false, static_cast<u32>(word.start + range.start),
                      static_cast<u32>(word.start + range.end)});
    }
    out_.end()[-1].ends_word = true;
  }

  bool keeps_ranges() const override { return true; }
  size_t mark() const override { return out_.size(); }
  void shift(size_t mark, size_t bytes) override {
    for (Located& token : std::span(out_).subspan(mark)) {
      token.start += static_cast<u32>(bytes);
      token.end += static_cast<u32>(bytes);
    }
  }
  void realign(size_t mark, const Alignment& alignment) override {
    for (Located& token : std::span(out_).subspan(mark)) {
      const Range original = alignment.original({token.start, token.end});
      token.start = static_cast<u32>(original.start);
      token.end = static_cast<u32>(original.end);
    }
  }

 private:
  const Pipeline& pipeline_;
  const Request& request_;
  std::vector<Piece>& pieces_;
  Buffer<Located>& out_;
};

}  // namespace

void Tail::run(std::span<WordTask> tasks, const Request& request, Buffer<u32>& out) {
  if (form_ == Form::kLocated) return locate(tasks, request, out);
  pipeline_.has_tail() ? cut_and_encode(tasks, request, out) : encode(tasks, request, out);
}

// A word that yields a special token has ids that depend on the request.
void Tail::encode(std::span<WordTask> tasks, const Request& request, Buffer<Id>& out) {
  pipeline_.model->encode(tasks, out, request.poll);
  const auto is_guarded = [&](Id id) { return pipeline_.guarded.contains(id); };
  for (WordTask& task : tasks) {
    if (std::none_of(out.data() + task.ids.start, out.data() + task.ids.end, is_guarded)) continue;
    pieces_.clear();
    pipeline_.model->segment(task.word, request.segmenting(pipeline_), pieces_);
    if (tasks.size() == 1) out.truncate(task.ids.start);
    task = {task.word, {out.size(), out.size() + pieces_.size()}, false};
    for (const Piece& piece : pieces_) out.push_back(piece.id);
  }
}

void Tail::cut_and_encode(std::span<WordTask> tasks, const Request& request, Buffer<Id>& out) {
  text_.clear();
  parts_.clear();
  ids_.clear();
  Collector collector(text_, parts_);
  for (WordTask& task : tasks) {
    task.ids.start = parts_.size();
    walker_.walk_tail(task.word, request, collector);
    task.ids.end = parts_.size();
  }
  for (WordTask& part : parts_) part.word = slice(text_, part.ids);
  encode(parts_, request, ids_);
  for (WordTask& task : tasks) {
    const size_t start = out.size();
    for (const WordTask& part : std::span(parts_).subspan(task.ids.start, task.ids.size())) {
      out.append({ids_.data() + part.ids.start, part.ids.size()});
      task.lasts &= part.lasts;
    }
    task.ids = {start, out.size()};
  }
}

// A model of bytes is quickest with many words at once, and its ids tell where they lie.
void Tail::locate(std::span<WordTask> tasks, const Request& request, Buffer<u32>& out) {
  const bool by_ids = pipeline_.model_takes_bytes && !pipeline_.has_tail();
  ids_.clear();
  if (by_ids) encode(tasks, request, ids_);
  for (WordTask& task : tasks) {
    located_.clear();
    Locator locator(pipeline_, request, pieces_, located_);
    if (by_ids) {
      pieces_.clear();
      pipeline_.model->locate(task.word, {ids_.data() + task.ids.start, task.ids.size()},
                              request.segmenting(pipeline_), pieces_);
      locator.add_pieces({0, task.word.size()});
    } else {
      walker_.walk_tail(task.word, request, locator);
    }
    if (located_.size() == 0) located_.push_back({Located::kNothing, false, false, 0, 0});
    located_.end()[-1].ends_cached_word = true;
    const size_t size = 3 * located_.size();
    task = {task.word, {out.size(), out.size() + size}, task.lasts && locator.lasts};
    std::memcpy(out.room_for(size), located_.data(), size * sizeof(u32));
    out.end_at(out.end() + size);
  }
}

void Tail::recycle() {
  walker_.recycle();
  text_.recycle();
  parts_.recycle();
  ids_.recycle();
  located_.recycle();
  if (pieces_.capacity() > 1 << 16) pieces_ = std::vector<Piece>();
}

}  // namespace toksmith
