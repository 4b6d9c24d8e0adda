#include "python/lists.h"

namespace toksmith::python {
namespace {

PyObject* new_int(size_t value) { return checked(PyLong_FromSize_t(value)).release().ptr(); }

// The int of each small number that has been asked for, with a reference to it.
class KeptInts {
 public:
  KeptInts() : memory_(Memory::zeroed((kMost + 1) * sizeof(PyObject*))) {}
  ~KeptInts() {
    for (size_t value = 0; value < end_; ++value) Py_XDECREF(slot(value));
  }

  // A new reference, as `PyLong_FromSize_t` gives.
  TOKSMITH_INLINE PyObject* get(size_t value) {
    PyObject* const kept = slot(value);
    if (!kept) [[unlikely]]
      return make(value);
    return Py_NewRef(kept);
  }

  // An int is two waits for memory. This has no branch, so that all the ids wait together.
  void expect(std::span<const Id> ids) {
    for (const Id id : ids) prefetch(slot(id));
  }

 private:
  static constexpr size_t kMost = (size_t{1} << 21) - 1;

  // The numbers that are too large share the last slot, which stays empty.
  PyObject*& slot(size_t value) {
    return static_cast<PyObject**>(memory_.data())[std::min(value, kMost)];
  }

  TOKSMITH_NOINLINE PyObject* make(size_t value) {
    PyObject* const number = new_int(value);
    if (value >= kMost) return number;
    end_ = std::max(end_, value + 1);
    return slot(value) = Py_NewRef(number);
  }

  Memory memory_;
  size_t end_ = 0;
};

#ifdef Py_GIL_DISABLED

// Each thread keeps ints of its own, whose references it can count without contention. They go
// with its state. A thread that has made few ints so far is given none, as it may soon end.
KeptInts* kept_ints(size_t wanted) {
  constexpr size_t kWorthKeeping = 1 << 14;
  thread_local size_t all_wanted = 0;
  if ((all_wanted += wanted) < kWorthKeeping) return nullptr;

  thread_local PyObject* const key = PyUnicode_InternFromString("toksmith.kept_ints");
  PyObject* const state = PyThreadState_GetDict();
  if (!key || !state) return nullptr;
  if (PyObject* const capsule = PyDict_GetItem(state, key))
    return static_cast<KeptInts*>(PyCapsule_GetPointer(capsule, nullptr));
  auto made = std::make_unique<KeptInts>();
  const nb::object capsule = checked(PyCapsule_New(made.get(), nullptr, [](PyObject* self) {
    delete static_cast<KeptInts*>(PyCapsule_GetPointer(self, nullptr));
  }));
  KeptInts* const ints = made.release();
  if (PyDict_SetItem(state, key, capsule.ptr()) != 0) throw nb::python_error();
  return ints;
}

#else

// The GIL guards them, and they last as long as the process.
KeptInts* kept_ints(size_t) {
  static KeptInts* const ints = new KeptInts;
  return ints;
}

#endif

}  // namespace

nb::list to_list(std::span<const Id> ids) {
  constexpr size_t kGroup = 128;
  const auto group_at = [&](size_t start) {
    return ids.subspan(start, std::min(kGroup, ids.size() - start));
  };
  KeptInts* const ints = kept_ints(ids.size());
  if (ints) ints->expect(group_at(0));
  nb::list list = new_list(ids.size());
  PyObject** out = PySequence_Fast_ITEMS(list.ptr());
  if (!ints) {
    for (const Id id : ids) *out++ = new_int(id);
    return list;
  }
  for (size_t start = 0; start < ids.size(); start += kGroup) {
    ints->expect(group_at(std::min(start + kGroup, ids.size())));
    for (const Id id : group_at(start)) *out++ = ints->get(id);
  }
  return list;
}

// The collector must not see the list while it has holes, and need never see the tuples.
nb::list to_pairs(std::span<const Token> tokens, Range Token::* range) {
  KeptInts* const ints = kept_ints(tokens.size());
  const auto to_position = [&](size_t value) {  // only the first recur often enough to be kept
    return ints && value < 1 << 16 ? ints->get(value) : new_int(value);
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
