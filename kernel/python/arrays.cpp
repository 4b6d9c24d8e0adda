#include "python/arrays.h"

#include <atomic>

namespace toksmith::python {
namespace {

// The Python object that owns an array's memory, and lends it through the buffer protocol.
template <class T>
struct Block {
  PyObject head;
  Buffer<T> items;

  static int lend(PyObject* self, Py_buffer* view, int flags) {
    const Buffer<T>& items = reinterpret_cast<Block*>(self)->items;
    const auto size = static_cast<Py_ssize_t>(items.size() * sizeof(T));
    return PyBuffer_FillInfo(view, self, items.data(), size, /*readonly=*/false, flags);
  }

  static void destroy(PyObject* self) {
    const nb::object type = nb::steal(reinterpret_cast<PyObject*>(Py_TYPE(self)));
    std::destroy_at(&reinterpret_cast<Block*>(self)->items);
    PyObject_Free(self);
  }

  static nb::object new_type() {
    PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(lend)},
                           {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                           {}};
    PyType_Spec spec{"toksmith._kernel.Block", sizeof(Block), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return checked(PyType_FromSpec(&spec));
  }
};

// What it takes to make an array of one type.
struct Makers {
  nb::object block_type, dtype, from_buffer;
};

// Threads that race each find them. One that held a lock would keep the others out of the import.
template <class T>
const Makers& makers(const char* dtype_name) {
  static std::atomic<const Makers*> found = nullptr;
  const Makers* known = found;
  if (known) return *known;
  const nb::object numpy = run_python(PyImport_ImportModule, "numpy");
  std::unique_ptr<const Makers> own(
      new Makers{Block<T>::new_type(), numpy.attr("dtype")(dtype_name), numpy.attr("frombuffer")});
  return found.compare_exchange_strong(known, own.get()) ? *own.release() : *known;
}

template <class T>
nb::object array_of(Buffer<T>&& items, const char* dtype_name) {
  const auto& [type, dtype, from_buffer] = makers<T>(dtype_name);
  const nb::object block =
      checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
  std::construct_at(&reinterpret_cast<Block<T>*>(block.ptr())->items, std::move(items));
  return checked(
      PyObject_CallFunctionObjArgs(from_buffer.ptr(), block.ptr(), dtype.ptr(), nullptr));
}

}  // namespace

nb::object to_array(Buffer<Id>&& buffer) { return array_of(std::move(buffer), "uint32"); }
nb::object to_array(Buffer<std::int64_t>&& buffer) { return array_of(std::move(buffer), "int64"); }

}  // namespace toksmith::python
