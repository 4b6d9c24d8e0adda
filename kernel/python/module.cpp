// `toksmith._kernel`. Its stub, `_kernel.pyi`, says what each call does.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "engine/batch.h"
#include "engine/cuts.h"
#include "model/bpe_compiler.h"
#include "python/convert.h"

namespace toksmith::python {
namespace {

// Other threads may run during any call that takes longer than handing the GIL over does.
class ReleaseIfLong {
 public:
  explicit ReleaseIfLong(size_t size) {
    if (size >= 4096) release_.emplace();
  }

 private:
  std::optional<nb::gil_scoped_release> release_;
};

Splitter wrap_splitter(nb::handle callable) {
  if (callable.is_none()) return {};
  return [callable](Bytes text) {
    const nb::gil_scoped_acquire gil;
    const View result(callable(to_bytes(text)));
    const auto words = result.items<Range>();
    const auto is_word = [&](Range word) {
      return word.start < word.end && word.end <= text.size();
    };
    if (!std::ranges::all_of(words, is_word))
      throw BadTables("a splitter gave a word outside its text");
    return std::vector<Range>(words.begin(), words.end());
  };
}

class PyEngine {
 public:
  PyEngine(nb::handle image, nb::object splitter)
      : view_(image),
        splitter_(std::move(splitter)),
        engine_(Image(view_.items()), wrap_splitter(splitter_)) {}

  nb::list encode(nb::handle text, nb::handle add_special, nb::handle allowed,
                  nb::handle threads) const {
    return with_ids(read_text(text), read_request(add_special, allowed, threads), Keep::kIds,
                    [](std::span<const Id> ids, size_t) { return to_list(ids); });
  }

  size_t count(nb::handle text, nb::handle add_special, nb::handle allowed,
               nb::handle threads) const {
    return with_ids(read_text(text), read_request(add_special, allowed, threads), Keep::kCounts,
                    [](std::span<const Id>, size_t count) { return count; });
  }

  nb::object encode_array(nb::handle object, nb::handle add_special, nb::handle allowed,
                          nb::handle threads) const {
    const Text text = read_text(object);
    return to_array(run({&text, 1}, read_request(add_special, allowed, threads), Keep::kIds).ids);
  }

  nb::tuple encode_batch(nb::handle texts, nb::handle add_special, nb::handle allowed,
                         nb::handle threads) const {
    Batch batch = run(Texts(texts).texts, read_request(add_special, allowed, threads), Keep::kIds);
    return nb::make_tuple(to_array(std::move(batch.ids)), to_array(std::move(batch.bounds)));
  }

  nb::list count_batch(nb::handle texts, nb::handle add_special, nb::handle allowed,
                       nb::handle threads) const {
    const Batch batch =
        run(Texts(texts).texts, read_request(add_special, allowed, threads), Keep::kCounts);
    nb::list counts;
    for (size_t i = 1; i < batch.bounds.size(); ++i)
      counts.append(batch.bounds[i] - batch.bounds[i - 1]);
    return counts;
  }

  nb::bytes trace(nb::handle object, nb::handle add_special, nb::handle allowed) const {
    const Text text = read_text(object);
    const Request request = read_request(add_special, allowed, nb::none());
    Buffer<u64> rows;
    {
      const ReleaseIfLong release(text.size());
      const Trace trace = Engine::Lease(engine_)->trace(text, request);
      rows.room_for(6 * trace.size());
      for (const Trace::Token& token : trace.tokens()) {
        const u64 row[] = {token.id,
                           token.word,
                           token.bytes.start,
                           token.bytes.end,
                           token.characters.start,
                           token.characters.end};
        rows.append(row);
      }
    }
    return to_bytes(rows);
  }

  size_t next_cut(nb::handle text, size_t from) const {
    return next_safe_cut(engine_.pipeline(), read_text(text), from, [] {});
  }

  nb::bytes decode_bytes(nb::handle ids, nb::handle skip_special) const {
    return to_bytes(join(ids, skip_special));
  }

  nb::object decode(nb::handle ids, nb::handle skip_special, const char* errors) const {
    const Buffer<u8> bytes = join(ids, skip_special);
    PyObject* text = PyUnicode_DecodeUTF8(reinterpret_cast<const char*>(bytes.data()),
                                          static_cast<Py_ssize_t>(bytes.size()), errors);
    if (!text) throw nb::python_error();
    return nb::steal(text);
  }

  nb::list token_bytes() const {
    const Vocabulary& vocabulary = engine_.pipeline().vocabulary;
    nb::list tokens;
    for (Id id = 0; id < vocabulary.size(); ++id) {
      tokens.append(vocabulary.contains(id) ? nb::object(to_bytes(vocabulary[id])) : nb::none());
    }
    return tokens;
  }

 private:
  Batch run(std::span<const Text> texts, const Request& request, Keep keep) const {
    size_t size = texts.size();
    for (const Text& text : texts) size += text.size();
    const ReleaseIfLong release(size);
    return toksmith::encode_batch(engine_, texts, request, keep);
  }

  // A short text needs no plan, and its ids no memory of their own.
  template <class Use>
  std::invoke_result_t<Use, std::span<const Id>, size_t> with_ids(const Text& text,
                                                                  const Request& request, Keep keep,
                                                                  Use use) const {
    if (text.size() >= 2 * kSmallestShare) {
      const Batch batch = run({&text, 1}, request, keep);
      return use(batch.ids, static_cast<size_t>(batch.bounds[1]));
    }
    const Engine::Lease encoder(engine_);
    Buffer<Id>& ids = encoder->spare_ids();
    {
      const ReleaseIfLong release(text.size());
      encoder->encode(text, {0, text.size()}, request, ids);
    }
    return use(ids, ids.size());
  }

  Buffer<u8> join(nb::handle object, nb::handle skip_special) const {
    const Vocabulary& vocabulary = engine_.pipeline().vocabulary;
    const Ids ids(object);
    Buffer<u8> bytes;
    bytes.room_for(6 * ids.values().size());
    const size_t taken =
        vocabulary.decode(ids.values(), static_cast<bool>(nb::bool_(skip_special)), bytes);
    if (taken < ids.values().size()) ids.refuse(taken, vocabulary.size());
    return bytes;
  }

  const View view_;
  const nb::object splitter_;
  const Engine engine_;
};

nb::list to_lists(nb::handle ids, nb::handle bounds) {
  const View id_view(ids), bound_view(bounds);
  const auto all = id_view.items<Id>();
  const auto ends = bound_view.items<u64>();
  nb::list rows;
  for (size_t i = 1; i < ends.size(); ++i) {
    if (ends[i - 1] > ends[i] || ends[i] > all.size())
      throw BadArgument("the bounds don't fit the ids");
    rows.append(to_list(all.subspan(ends[i - 1], ends[i] - ends[i - 1])));
  }
  return rows;
}

std::vector<Bytes> read_pieces(const nb::list& pieces) {
  std::vector<Bytes> spans;
  for (const nb::handle piece : pieces)
    spans.push_back(piece.is_none() ? Bytes() : bytes_of(nb::cast<nb::bytes>(piece)));
  return spans;
}

nb::dict bpe_tables(const nb::list& pieces, nb::handle merges, bool whole_words) {
  std::optional<View> view;
  std::optional<std::span<const Id>> pairs;
  if (!merges.is_none()) pairs = view.emplace(merges).items<Id>();
  const BpeTables built = compile_bpe(read_pieces(pieces), pairs, whole_words);
  nb::dict tables;
  tables["bpe.ids"] = to_bytes(built.ids);
  tables["bpe.byte_pairs"] = to_bytes(built.byte_pairs);
  tables["bpe.pairs"] = to_bytes(built.pairs);
  tables["bpe.words"] = to_bytes(built.words);
  tables["bpe.pair_pilots"] = to_bytes(built.pair_pilots);
  tables["bpe.word_pilots"] = to_bytes(built.word_pilots);
  tables["bpe.pair_seed"] = to_bytes(std::span(&built.pair_seed, 1));
  tables["bpe.word_seed"] = to_bytes(std::span(&built.word_seed, 1));
  tables["bpe.longest_piece"] = to_bytes(std::span(&built.longest_piece, 1));
  return tables;
}

nb::dict vocabulary_tables(const nb::list& tokens) {
  const Vocabulary::Tables built = Vocabulary::compile(read_pieces(tokens));
  nb::dict tables;
  tables["vocabulary.slots"] = to_bytes(built.slots);
  tables["vocabulary.long_tokens"] = to_bytes(built.long_tokens);
  return tables;
}

nb::bytes normalize(nb::handle image, const nb::bytes& text) {
  const View view(image);
  Buffer<u8> scratch;
  return to_bytes(Nfc(Image(view.items())).normalize(bytes_of(text), scratch));
}

void translate(const std::exception_ptr& error, void*) {
  try {
    std::rethrow_exception(error);
  } catch (const BadArgument& bad) {
    set_error("ArgumentError", bad.what());
  } catch (const BadTables& bad) {
    set_error("FormatError", bad.what());
  }
}

}  // namespace
}  // namespace toksmith::python

NB_MODULE(_kernel, module) {
  using namespace toksmith;
  using namespace toksmith::python;
  const auto any = nb::arg().none();  // so that the error for a wrong type is ours

  nb::set_leak_warnings(false);  // a daemon thread may rightly hold an engine at exit
  nb::register_exception_translator(translate);
  module.attr("VERSION") = TOKSMITH_VERSION;
  module.attr("BUILD") = TOKSMITH_BUILD;

  nb::class_<PyEngine>(module, "Engine")
      .def(nb::init<nb::handle, nb::object>(), any, any)
      .def("encode", &PyEngine::encode, any, any, any, any)
      .def("count", &PyEngine::count, any, any, any, any)
      .def("encode_array", &PyEngine::encode_array, any, any, any, any)
      .def("encode_batch", &PyEngine::encode_batch, any, any, any, any)
      .def("count_batch", &PyEngine::count_batch, any, any, any, any)
      .def("trace", &PyEngine::trace, any, any, any)
      .def("next_cut", &PyEngine::next_cut)
      .def("decode", &PyEngine::decode, any, any, any)
      .def("decode_bytes", &PyEngine::decode_bytes, any, any)
      .def("token_bytes", &PyEngine::token_bytes);

  module.def("to_lists", to_lists);
  module.def("bpe_tables", bpe_tables, any, any, any);
  module.def("vocabulary_tables", vocabulary_tables);
  module.def("normalize", normalize);
  module.def("checksum", [](nb::handle data) { return checksum(View(data).items()); });
  module.def("backend", [] { return backend().name; });
  module.def("use_backend", use_backend);
  module.def("backends", [] {
    nb::list names;
    for (const Backend* available : available_backends()) names.append(available->name);
    return names;
  });
}
