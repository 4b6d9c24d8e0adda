// Every int here is an ordinary one, which a table holds a reference to. An int that has left the
// processor's cache costs two waits for memory, which is more than making it again. Only a long
// list has enough ids to wait together, so the others draw on a table that stays in that cache.
#include "python/lists.h"

#include <optional>

namespace toksmith::python {
namespace {

constexpr size_t kGroup = 128;

PyObject* new_int(size_t value) {
  return checked(PyLong_FromLongLong(static_cast<long long>(value))).release().ptr();
}

// The latest int for each remainder of a few thousand.
class RecentInts {
 public:
  RecentInts() {
    for (Slot& slot : slots_) slot = {new_int(0), 0};
  }
  ~RecentInts() {
    for (const Slot& slot : slots_) Py_DECREF(slot.number);
  }

  // A new reference, as `new_int` gives.
  PyObject* get(size_t value) {
    Slot& slot = slot_of(value);
    if (slot.value != value) Py_DECREF(std::exchange(slot, {new_int(value), value}).number);
    return Py_NewRef(slot.number);
  }

  // `get` for each id. To spare a branch, each takes what its slot has, and the wrong ones go back.
  void write(std::span<const Id> ids, PyObject** out) {
    for (size_t start = 0; start < ids.size(); start += kGroup) {
      size_t wrong[kGroup], count = 0;
      for (size_t i = start; i < std::min(start + kGroup, ids.size()); ++i) {
        const Slot slot = slot_of(ids[i]);
        out[i] = Py_NewRef(slot.number);
        wrong[count] = i;
        count += slot.value != ids[i];
      }
      for (const size_t i : std::span(wrong, count)) Py_DECREF(std::exchange(out[i], get(ids[i])));
    }
  }

 private:
  struct Slot {
    PyObject* number;
    size_t value;
  };

  Slot& slot_of(size_t value) { return slots_[value % std::size(slots_)]; }

  Slot slots_[4096];
};

// The int of every id that has been asked for.
class KeptInts {
 public:
  ~KeptInts() {
    for (size_t value = 0; value < end_; ++value) Py_XDECREF(slot_of(value));
  }

  TOKSMITH_INLINE PyObject* get(size_t value) {
    PyObject* const kept = slot_of(value);
    if (!kept) [[unlikely]]
      return make(value);
    return Py_NewRef(kept);
  }

  void write(std::span<const Id> ids, PyObject** out) {
    for (size_t start = 0; start < ids.size(); start += kGroup) {
      const auto group = ids.subspan(start, std::min(kGroup, ids.size() - start));
      for (const Id id : group) prefetch(slot_of(id));
      for (const Id id : group) *out++ = get(id);
    }
  }

 private:
  static constexpr size_t kSlots = size_t{1} << 21;

  // The numbers that are too large share the last slot, which stays empty.
  PyObject*& slot_of(size_t value) {
    return static_cast<PyObject**>(memory_.data())[std::min(value, kSlots - 1)];
  }

  TOKSMITH_NOINLINE PyObject* make(size_t value) {
    PyObject* const number = new_int(value);
    if (value >= kSlots - 1) return number;
    end_ = std::max(end_, value + 1);
    return slot_of(value) = Py_NewRef(number);
  }

  const Memory memory_ = Memory::zeroed(kSlots * sizeof(PyObject*));
  size_t end_ = 0;
};

struct Ints {
  // The table for a list of this size if it is long, and there have been enough such to repay it.
  KeptInts* kept_for(size_t size) {
    if (size < 2 * kGroup || (in_long_lists += size) < 1 << 17) return nullptr;
    return kept ? &*kept : &kept.emplace();
  }

  RecentInts recent;
  std::optional<KeptInts> kept;
  size_t in_long_lists = 0;
};

#ifdef Py_GIL_DISABLED

Ints* inside(PyObject* capsule) {
  return static_cast<Ints*>(PyCapsule_GetPointer(capsule, nullptr));
}

// Each thread has its own, whose references it counts without contention. They go with its state.
Ints& own_ints() {
  thread_local PyObject* const key = PyUnicode_InternFromString("toksmith.ints");
  PyObject* const state = PyThreadState_GetDict();
  if (!key || !state) throw std::bad_alloc();
  if (PyObject* const capsule = PyDict_GetItem(state, key)) return *inside(capsule);
  auto made = std::make_unique<Ints>();
  const nb::object capsule =
      checked(PyCapsule_New(made.get(), nullptr, [](PyObject* self) { delete inside(self); }));
  Ints& ints = *made.release();
  if (PyDict_SetItem(state, key, capsule.ptr()) != 0) throw nb::python_error();
  return ints;
}

#else

// The GIL guards them, and they last as long as the process.
Ints& own_ints() {
  static Ints& ints = *new Ints;
  return ints;
}

#endif

}  // namespace

nb::list to_list(std::span<const Id> ids) {
  Ints& ints = own_ints();
  KeptInts* const kept = ints.kept_for(ids.size());
  nb::list list = new_list(ids.size());
  PyObject** const out = PySequence_Fast_ITEMS(list.ptr());
  kept ? kept->write(ids, out) : ints.recent.write(ids, out);
  return list;
}

// The collector must not see the list while it has holes, and need never see the tuples.
nb::list to_pairs(std::span<const Token> tokens, Range Token::* range) {
  Ints& ints = own_ints();
  KeptInts* const kept = ints.kept_for(tokens.size());
  const auto to_position = [&](size_t value) {  // only the first recur often enough to be kept
    return kept && value < 1 << 16 ? kept->get(value) : ints.recent.get(value);
  };
  nb::list list = new_list(tokens.size());
  PyObject_GC_UnTrack(list.ptr());
  PyObject** out = PySequence_Fast_ITEMS(list.ptr());
  for (const Token& token : tokens) {
    PyObject* const pair = *out++ = checked(PyTuple_New(2)).release().ptr();
    PyObject_GC_UnTrack(pair);
    PyTuple_SET_ITEM(pair, 0, to_position((token.*range).start));
    PyTuple_SET_ITEM(pair, 1, to_position((token.*range).end));
  }
  PyObject_GC_Track(list.ptr());
  return list;
}

}  // namespace toksmith::python
