// Short calls of `Tokenizer.encode`, `count` and `decode`, without a Python frame.
//
// A method of Python's and the binding's dispatch cost as much as encoding a few words. So a
// shortcut stands in the method's place, and answers the usual call by itself: one short text or
// one list, and keywords that are True or False. It gives what the method would. Every other call,
// and every call that fails, goes to the method, which is also what `help` and `inspect` see.
#include "python/decoding.h"

// Python.h must come first.
#include <structmember.h>

#include <array>
#include <atomic>

namespace toksmith::python {
namespace {

// The base class of Tokenizer. A shortcut reads it without counting a reference, since threads
// that have no GIL would contend for the count.
struct Owner {
  PyObject head;
  const PyEngine* engine;
  const PyDecoder* decoder;  // null if Python does part of the decoding
  PyObject* both;            // keeps them alive
  unsigned long first_thread;
  std::atomic<bool> is_shared;

  static inline PyTypeObject* type;

  // The interpreter too counts a reference for each call, unless told not to. Only the collector
  // can then free the object, so it is told no sooner than a second thread calls.
  void note_thread() {
#ifdef Py_GIL_DISABLED
    if (!is_shared && PyThread_get_thread_ident() != first_thread && !is_shared.exchange(true))
      PyUnstable_Object_EnableDeferredRefcount(&head);
#endif
  }
};

using Flags = std::array<bool, 2>;

// Each kind of call names its keywords, and answers with nothing if it leaves a call to the method.
template <bool kCounts>
struct EncodeCall {
  static constexpr std::array kKeywords{"add_special", "parse_special"};
  static constexpr Flags kDefaults{true, false};

  static nb::object answer(const Owner& owner, PyObject* object, Flags flags) {
    if (!owner.engine || !PyUnicode_CheckExact(object)) return {};
    // In a loop over many texts, each is a wait for memory. This asks for all of it at once, and
    // for what lies after it, which is often a text that is still to come.
    for (size_t line = 1; line <= 8; ++line)
      prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(object) + 64 * line));
    const Text text = read_text(object);
    if (text.size() >= kLongCall) return {};
    const Request request{flags[0], {flags[1]}};
    const Engine::Lease encoder(owner.engine->engine);
    Buffer<Id>& ids = encoder->spare_ids();
    encoder->encode(text, {0, text.size()}, request, ids);
    return kCounts ? checked(PyLong_FromSize_t(ids.size())) : to_list(ids);
  }
};

struct DecodeCall {
  static constexpr std::array kKeywords{"skip_special"};
  static constexpr Flags kDefaults{false};

  static nb::object answer(const Owner& owner, PyObject* object, Flags flags) {
    if (!owner.decoder || !PyList_CheckExact(object)) return {};
    return decode_if_plain(owner.decoder->decoder, object, flags[0]);
  }
};

struct Shortcut {
  PyObject head;
  vectorcallfunc call;
  PyObject* method;
  PyObject* keywords[2];  // interned, as those in Python's code are
  PyObject* weak_references;

  static inline PyTypeObject* type;

  static Shortcut& of(PyObject* self) { return *reinterpret_cast<Shortcut*>(self); }

  bool read_flags(PyObject* names, PyObject* const* values, Flags& flags) const {
    for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); ++i) {
      const auto* const keyword = std::ranges::find(keywords, PyTuple_GET_ITEM(names, i));
      if (keyword == std::end(keywords) || !PyBool_Check(values[i])) return false;
      flags[keyword - keywords] = values[i] == Py_True;
    }
    return true;
  }
};

template <class Kind>
PyObject* call(PyObject* self, PyObject* const* arguments, size_t count, PyObject* names) {
  const Shortcut& shortcut = Shortcut::of(self);
  Flags flags = Kind::kDefaults;
  if (PyVectorcall_NARGS(count) == 2 && PyObject_TypeCheck(arguments[0], Owner::type) &&
      shortcut.read_flags(names, arguments + 2, flags)) {
    Owner& owner = *reinterpret_cast<Owner*>(arguments[0]);
    owner.note_thread();
    try {
      nb::object result = Kind::answer(owner, arguments[1], flags);
      if (result.is_valid()) return result.release().ptr();
    } catch (nb::python_error& error) {
      error.restore();
      return nullptr;
    } catch (const std::exception&) {
      // The method will meet it too, and the binding knows which error of Python's it is.
    }
  }
  return PyObject_Vectorcall(shortcut.method, arguments, count, names);
}

template <class Kind>
nb::object new_shortcut(nb::object method) {
  nb::object self = checked(PyType_GenericAlloc(Shortcut::type, 0));
  Shortcut& shortcut = Shortcut::of(self.ptr());
  shortcut.call = call<Kind>;
  shortcut.method = method.release().ptr();
  for (size_t i = 0; i < Kind::kKeywords.size(); ++i)
    shortcut.keywords[i] = checked(PyUnicode_InternFromString(Kind::kKeywords[i])).release().ptr();
#ifdef Py_GIL_DISABLED
  PyUnstable_Object_EnableDeferredRefcount(self.ptr());  // as a class's functions have it
#endif
  self.inc_ref();  // it lasts as long as the process, so its type need free nothing
  return self;
}

template <class Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

PyTypeObject* new_type(const char* name, size_t size, unsigned flags, PyType_Slot* slots) {
  flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE;
  PyType_Spec spec{name, static_cast<int>(size), 0, flags, slots};
  return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

// It binds as a function does, has its method's attributes, and is pickled by its method's name.
PyTypeObject* new_shortcut_type() {
  const auto bind = [](PyObject* self, PyObject* instance, PyObject*) {
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
  };
  const auto get = [](PyObject* self, PyObject* name) {
    return PyUnicode_CompareWithASCIIString(name, "__reduce_ex__") == 0
               ? PyObject_GenericGetAttr(self, name)
               : PyObject_GetAttr(Shortcut::of(self).method, name);
  };
  const auto set = [](PyObject* self, PyObject* name, PyObject* value) {
    return PyObject_SetAttr(Shortcut::of(self).method, name, value);
  };
  const auto describe = [](PyObject* self) { return PyObject_Repr(Shortcut::of(self).method); };
  const auto visit_nothing = [](PyObject*, visitproc, void*) { return 0; };
  const auto reduce = [](PyObject* self, PyObject*) {
    return PyObject_GetAttrString(self, "__qualname__");
  };
  static PyMethodDef methods[] = {{"__reduce_ex__", +reduce, METH_O, nullptr}, {}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, call), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Shortcut, weak_references), READONLY, nullptr},
      {}};
  PyType_Slot slots[] = {slot(Py_tp_call, PyVectorcall_Call),
                         slot(Py_tp_descr_get, +bind),
                         slot(Py_tp_getattro, +get),
                         slot(Py_tp_setattro, +set),
                         slot(Py_tp_repr, +describe),
                         slot(Py_tp_traverse, +visit_nothing),
                         {Py_tp_methods, methods},
                         {Py_tp_members, members},
                         {}};
  return new_type("toksmith._kernel.Shortcut", sizeof(Shortcut),
                  Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_HAVE_GC |
                      Py_TPFLAGS_DISALLOW_INSTANTIATION,
                  slots);
}

PyTypeObject* new_owner_type() {
  const auto destroy = [](PyObject* self) {
    PyTypeObject* const type = Py_TYPE(self);
    Py_XDECREF(reinterpret_cast<Owner*>(self)->both);
    type->tp_free(self);
    Py_DECREF(type);
  };
  PyType_Slot slots[] = {slot(Py_tp_dealloc, +destroy), {}};
  return new_type("toksmith._kernel.ShortcutOwner", sizeof(Owner), Py_TPFLAGS_BASETYPE, slots);
}

void open_shortcuts(nb::handle self, nb::handle engine, nb::handle decoder) {
  if (!PyObject_TypeCheck(self.ptr(), Owner::type)) throw nb::type_error();
  Owner& owner = *reinterpret_cast<Owner*>(self.ptr());
  if (owner.both) throw BadArgument("a Tokenizer never changes; make a new one");
  owner.both = nb::make_tuple(engine, decoder).release().ptr();
  owner.first_thread = PyThread_get_thread_ident();
  owner.engine = nb::cast<const PyEngine*>(engine);
  owner.decoder = nb::cast<const PyDecoder*>(decoder);
}

}  // namespace

void bind_shortcuts(nb::module_& module) {
  Shortcut::type = new_shortcut_type();
  module.attr("ShortcutOwner") = nb::handle(Owner::type = new_owner_type());
  module.def("open_shortcuts", open_shortcuts, nb::arg(), nb::arg(), kAny);
  module.def("encode_shortcut", new_shortcut<EncodeCall<false>>);
  module.def("count_shortcut", new_shortcut<EncodeCall<true>>);
  module.def("decode_shortcut", new_shortcut<DecodeCall>);
}

}  // namespace toksmith::python
