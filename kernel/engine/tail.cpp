#include "engine/tail.h"

namespace toksmith {
namespace {

// Copies the words, and notes where each ends.
class Collector final : public Sink {
 public:
  Collector(Buffer<u8>& text, Buffer<size_t>& ends) : text_(text), ends_(ends) {}

  void token(Id, Bytes, Range) override {}  // added tokens are found before any word is cut
  void word(Bytes text, Range word) override {
    text_.append(slice(text, word));
    ends_.push_back(text_.size());
  }

 private:
  Buffer<u8>& text_;
  Buffer<size_t>& ends_;
};

// Finds where the tokens of each word lie.
class Locator final : public Sink {
 public:
  // `known` has the words that are to come, with their places in `ids`, or is null.
  Locator(const Pipeline& pipeline, const Request& request, const WordTask* known,
          std::span<const Id> ids, Buffer<Located>& out)
      : pipeline_(pipeline), request_(request), known_(known), ids_(ids), out_(out) {}

  // Whether the tokens so far are the same under any request.
  bool lasts = true;

  void token(Id, Bytes, Range) override {}
  void word(Bytes text, Range word) override {
    if (!known_ || !add_by_sizes(*known_++, word)) add_by_model(slice(text, word), word.start);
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
  void add(Id id, Range range) {
    out_.push_back({id, false, false, static_cast<u32>(range.start), static_cast<u32>(range.end)});
  }

  // Most tokens stand for a fixed number of bytes. If those add up to the word, they tile it.
  bool add_by_sizes(const WordTask& task, Range word) {
    const size_t first = out_.size();
    size_t at = word.start;
    for (const Id id : ids_.subspan(task.ids.start, task.ids.size())) {
      if (id >= pipeline_.piece_sizes.size() || pipeline_.piece_sizes[id] == 0) break;
      add(id, {at, at + pipeline_.piece_sizes[id]});
      at += pipeline_.piece_sizes[id];
    }
    lasts &= task.lasts;
    if (at == word.end && out_.size() - first == task.ids.size()) return true;
    out_.truncate(first);
    return false;
  }

  void add_by_model(Bytes word, size_t start) {
    const auto is_guarded = [&](const Piece& piece) {
      return pipeline_.guarded.contains(piece.id);
    };
    pieces_.clear();
    pipeline_.model->segment(word, {request_.poll}, pieces_);
    if (std::ranges::any_of(pieces_, is_guarded)) {
      lasts = false;
      pieces_.clear();
      pipeline_.model->segment(word, request_.segmenting(pipeline_), pieces_);
    }
    if (pieces_.empty()) pieces_.push_back({Located::kNothing, {0, word.size()}});
    for (const auto& [id, range] : pieces_) add(id, {start + range.start, start + range.end});
  }

  const Pipeline& pipeline_;
  const Request& request_;
  const WordTask* known_;
  const std::span<const Id> ids_;
  std::vector<Piece> pieces_;
  Buffer<Located>& out_;
};

}  // namespace

void Tail::run(std::span<WordTask> tasks, const Request& request, Buffer<u32>& out) {
  if (form_ == Form::kLocated) return locate(tasks, request, out);
  if (form_ == Form::kDrafts) return pipeline_.drafter->draft(tasks, out, request.poll);
  pipeline_.has_tail() ? cut_and_encode(tasks, request, out) : encode(tasks, request, out);
}

// A word that yields a special token has ids that depend on the request.
void Tail::encode(std::span<WordTask> tasks, const Request& request, Buffer<Id>& out) {
  const size_t first = out.size();
  pipeline_.model->encode(tasks, out, request.poll);
  if (pipeline_.guarded.empty()) return;
  const auto is_guarded = [&](Id id) { return pipeline_.guarded.contains(id); };
  if (std::none_of(out.data() + first, out.end(), is_guarded)) return;
  for (WordTask& task : tasks) {
    if (std::none_of(out.data() + task.ids.start, out.data() + task.ids.end, is_guarded)) continue;
    pieces_.clear();
    pipeline_.model->segment(task.word, request.segmenting(pipeline_), pieces_);
    if (tasks.size() == 1) out.truncate(task.ids.start);
    task = {task.word, {out.size(), out.size() + pieces_.size()}, false};
    for (const Piece& piece : pieces_) out.push_back(piece.id);
  }
}

// Cuts the tasks' words into `parts_`, whose ids go to `ids_`.
void Tail::encode_parts(std::span<const WordTask> tasks, const Request& request) {
  text_.clear();
  text_ends_.clear();
  first_parts_.clear();
  first_parts_.push_back(0);
  Collector collector(text_, text_ends_);
  for (const WordTask& task : tasks) {
    walker_.walk_tail(task.word, request, collector);
    first_parts_.push_back(text_ends_.size());
  }
  parts_.clear();
  for (size_t start = 0; const size_t end : text_ends_)
    parts_.push_back({slice(text_, {std::exchange(start, end), end})});
  ids_.clear();
  encode(parts_, request, ids_);
}

void Tail::cut_and_encode(std::span<WordTask> tasks, const Request& request, Buffer<Id>& out) {
  encode_parts(tasks, request);
  for (size_t i = 0; i < tasks.size(); ++i) {
    const size_t start = out.size();
    for (const WordTask& part :
         std::span(parts_.data() + first_parts_[i], parts_.data() + first_parts_[i + 1])) {
      out.append({ids_.data() + part.ids.start, part.ids.size()});
      tasks[i].lasts &= part.lasts;
    }
    tasks[i].ids = {start, out.size()};
  }
}

// A model is quickest with many words at once, so their ids are found first.
void Tail::locate(std::span<WordTask> tasks, const Request& request, Buffer<u32>& out) {
  const bool has_sizes = !pipeline_.piece_sizes.empty() && !pipeline_.carries();
  if (has_sizes) {
    encode_parts(tasks, request);
    for (const Id id : ids_) prefetch(pipeline_.piece_sizes.data() + id);
  }
  Locator locator(pipeline_, request, has_sizes ? parts_.data() : nullptr, ids_, located_);
  for (WordTask& task : tasks) {
    located_.clear();
    locator.lasts = true;
    walker_.walk_tail(task.word, request, locator);
    if (located_.size() == 0) located_.push_back({Located::kNothing, false, false, 0, 0});
    located_.end()[-1].ends_cached_word = true;
    const size_t size = Located::kNumbers * located_.size();
    task = {task.word, {out.size(), out.size() + size}, locator.lasts};
    std::memcpy(out.room_for(size), located_.data(), size * sizeof(u32));
    out.end_at(out.end() + size);
  }
}

void Tail::recycle() {
  walker_.recycle();
  text_.recycle();
  text_ends_.recycle();
  parts_.recycle();
  ids_.recycle();
  located_.recycle();
  if (pieces_.capacity() > 1 << 16) pieces_ = std::vector<Piece>();
}

}  // namespace toksmith
