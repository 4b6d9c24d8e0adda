// A vocabulary in the kernel's hands, so that loading has no loop in Python over its pieces.
#include <cmath>

#include "python/module.h"
#include "text/utf8.h"
#include "vocabulary/json_vocabulary.h"
#include "vocabulary/message_pack.h"
#include "vocabulary/rank_file.h"

namespace toksmith::python {
namespace {

// The result lasts as long as the object.
Bytes utf8_of(nb::handle text) {
  if (PyBytes_Check(text.ptr())) return bytes_of(nb::borrow<nb::bytes>(text));
  Py_ssize_t size = 0;
  const char* const data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!data) throw nb::python_error();
  return {reinterpret_cast<const u8*>(data), static_cast<size_t>(size)};
}

Bytes some_bytes(nb::handle text) {
  const Bytes bytes = utf8_of(text);
  if (bytes.empty()) throw BadArgument("the text to look for is empty");
  return bytes;
}

void add(PieceList& list, nb::handle piece) {
  piece.is_none() ? list.add_gap() : list.add(utf8_of(piece));
}

PieceList list_of(nb::handle pieces) {
  const nb::tuple all(pieces);
  PieceList list;
  list.reserve(all.size(), 8 * all.size());
  for (const nb::handle piece : all) add(list, piece);
  return list;
}

nb::object piece_at(const PieceList& pieces, size_t id) {
  if (id >= pieces.size()) throw nb::index_error();
  return pieces.has(id) ? nb::object(to_bytes(pieces[id])) : nb::none();
}

nb::list ids_where(const PieceList& pieces, auto holds) {
  std::vector<Id> ids;
  for (Id id = 0; id < pieces.size(); ++id) {
    if (holds(id)) ids.push_back(id);
  }
  return to_list(ids);
}

nb::list ids_of(const PieceList& pieces, nb::handle texts) {
  const PieceList wanted = list_of(texts);
  const PieceIndex index(wanted);
  return ids_where(pieces,
                   [&](Id id) { return pieces.has(id) && index.find(pieces[id]) != kNoId; });
}

nb::object extremes(nb::handle doubles) {
  const View view(doubles);
  double least = HUGE_VAL, most = -HUGE_VAL;
  for (const double value : view.items<double>()) {
    if (!std::isfinite(value)) return nb::none();
    least = std::min(least, value), most = std::max(most, value);
  }
  return nb::make_tuple(least, most);
}

nb::bytes sizes(const PieceList& pieces) {
  std::vector<u32> all(pieces.size());
  for (Id id = 0; id < pieces.size(); ++id) all[id] = static_cast<u32>(pieces[id].size());
  return to_bytes(all);
}

nb::object updated(nb::handle self, const nb::dict& changes) {
  if (changes.size() == 0) return nb::borrow(self);
  const PieceList& pieces = nb::cast<const PieceList&>(self);
  std::vector<std::pair<size_t, nb::object>> in_order;
  for (const auto [id, piece] : changes) in_order.emplace_back(nb::cast<Id>(id), nb::borrow(piece));
  std::ranges::sort(in_order, {}, [](const auto& change) { return change.first; });
  PieceList result;
  result.reserve(pieces.size() + in_order.size(), pieces.joined().size() + 16 * in_order.size());
  const auto copy_up_to = [&](size_t id) {
    const size_t last = std::min(id, pieces.size());
    if (result.size() < last) result.add_range(pieces, result.size(), last);
    while (result.size() < id) result.add_gap();
  };
  for (const auto& [id, piece] : in_order) {
    copy_up_to(id);
    add(result, piece);
  }
  copy_up_to(pieces.size());
  return nb::cast(std::move(result));
}

PieceList characters(const PieceList& pieces, nb::handle prefix, nb::handle suffix) {
  const std::string_view before = as_chars(utf8_of(prefix)), after = as_chars(utf8_of(suffix));
  PieceList result;
  result.reserve(pieces.size(), 0);
  for (Id id = 0; id < pieces.size(); ++id) {
    const std::string_view text = as_chars(pieces[id]);
    const size_t size = text.size() - before.size() - after.size();
    const bool fits = size - 1 < 4 && text.starts_with(before) && text.ends_with(after) &&
                      character_at(pieces[id], before.size()).size == size;
    fits ? result.add(pieces[id].subspan(before.size(), size)) : result.add_gap();
  }
  return result;
}

[[noreturn]] void refuse_missing(Bytes piece) {
  PyErr_SetObject(PyExc_KeyError, to_bytes(piece).ptr());
  throw nb::python_error();
}

nb::bytes merge_ids(const PieceList& pieces, nb::handle merges) {
  const PieceIndex index(pieces);
  const nb::tuple all(merges);
  Buffer<Id> ids;
  ids.room_for(2 * all.size());
  PieceList parts;
  for (size_t done = 0; done < all.size(); parts.clear()) {
    for (; done < all.size() && parts.size() < 512; ++done) {
      const nb::tuple pair(all[done]);
      if (pair.size() != 2) throw BadTables("a merge is not two pieces");
      for (const nb::handle part : pair) parts.add(utf8_of(part));
    }
    index.find_each(parts, ids);
    for (size_t i = 0; i < parts.size(); ++i) {
      if (ids[ids.size() - parts.size() + i] == kNoId) refuse_missing(parts[i]);
    }
  }
  return to_bytes(ids);
}

std::span<const Id> checked_ids(const View& merges, const PieceList& pieces) {
  const auto is_piece = [&](Id id) { return id < pieces.size() && pieces.has(id); };
  const std::span<const Id> ids = merges.items<Id>();
  if (ids.size() % 2 || !std::ranges::all_of(ids, is_piece))
    throw BadTables("a merge is not two pieces");
  return ids;
}

nb::bytes check_merges(const PieceList& pieces, nb::handle merges, size_t prefix_size) {
  const View view(merges);
  const std::span<const Id> ids = checked_ids(view, pieces);
  const Buffer<Id> made = PieceIndex(pieces).find_joined(ids, prefix_size);
  if (const size_t rank = std::ranges::find(made, kNoId) - made.begin(); rank < made.size()) {
    const Bytes right = pieces[ids[2 * rank + 1]];
    Buffer<u8> piece;
    piece.append(pieces[ids[2 * rank]]);
    piece.append(right.subspan(std::min(prefix_size, right.size())));
    refuse_missing({piece.data(), piece.size()});
  }
  std::vector<u8> is_part(pieces.size());
  for (const Id id : ids) is_part[id] = true;
  return to_bytes(is_part);
}

nb::object read_vocabulary(nb::handle file, Id max_id) {
  std::optional<JsonVocabulary> found = read_json_vocabulary(View(file).items(), max_id);
  if (!found) return nb::none();
  return nb::make_tuple(to_bytes(found->rest), std::move(found->pieces), to_bytes(found->scores),
                        to_bytes(found->merges));
}

}  // namespace

void bind_vocabulary(nb::module_& module) {
  using Self = const PieceList&;
  nb::class_<PieceList>(module, "Pieces")
      .def("__init__", [](PieceList* self, nb::handle all) { new (self) PieceList(list_of(all)); })
      .def("__len__", &PieceList::size)
      .def("__getitem__", piece_at)
      .def("joined", [](Self self) { return to_bytes(self.joined()); })
      .def("sizes", sizes)
      .def("ids_of", ids_of)
      .def("gaps", [](Self self) { return ids_where(self, [&](Id id) { return !self.has(id); }); })
      .def("longer_than",
           [](Self self, size_t size) {
             return ids_where(self, [&](Id id) { return self[id].size() > size; });
           })
      .def("containing",
           [](Self self, nb::handle part) { return to_list(self.containing(some_bytes(part))); })
      .def("repeats", [](Self self) { return to_list(PieceIndex(self).repeats()); })
      .def("updated", updated)
      .def("replaced", [](Self self, nb::handle from,
                          nb::handle to) { return self.replaced(some_bytes(from), utf8_of(to)); })
      .def(
          "without_prefix",
          [](Self self, nb::handle prefix, nb::handle otherwise) {
            return self.without_prefix(utf8_of(prefix), otherwise.is_none()
                                                            ? std::nullopt
                                                            : std::optional(utf8_of(otherwise)));
          },
          kAny, kAny)
      .def("characters", characters)
      .def("spelled",
           [](Self self, nb::handle alphabet) { return self.spelled(utf8_of(alphabet)); })
      .def("unspelled", [](Self self, nb::handle alphabet, bool keeps_others) {
        return self.unspelled(utf8_of(alphabet), keeps_others);
      });
  nb::class_<PieceIndex>(module, "PieceIndex")
      .def(nb::init<Self>(), nb::keep_alive<1, 2>())
      .def("get", [](const PieceIndex& self, nb::handle text) {
        PieceList padded;
        padded.add(utf8_of(text));
        const Id id = self.find(padded[0]);
        return id == kNoId ? nb::object(nb::none()) : nb::cast(id);
      });
  nb::implicitly_convertible<nb::list, PieceList>();
  module.def("merge_ids", merge_ids);
  module.def("check_merges", check_merges);
  module.def("pack_pieces", [](Self pieces) { return to_bytes(pack_pieces(pieces)); });
  module.def("pack_merges", [](Self pieces, nb::handle ids) {
    return to_bytes(pack_merges(pieces, checked_ids(View(ids), pieces)));
  });
  module.def("pack_scores",
             [](nb::handle all) { return to_bytes(pack_scores(View(all).items<double>())); });
  module.def("extremes", extremes);
  module.def("read_ranks", [](nb::handle file, Id max_id) {
    std::optional<PieceList> pieces = read_rank_file(View(file).items(), max_id);
    return pieces ? nb::cast(std::move(*pieces)) : nb::object(nb::none());
  });
  module.def("read_vocabulary", read_vocabulary);
}

}  // namespace toksmith::python
