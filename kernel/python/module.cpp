// `toksmith._kernel`.
#include "python/module.h"

#include <nanobind/stl/string_view.h>

namespace toksmith::python {
namespace {

void translate(const std::exception_ptr& error, void*) {
  try {
    std::rethrow_exception(error);
  } catch (const BadArgument& bad) {
    set_error("ArgumentError", bad.what());
  } catch (const Unsupported& bad) {
    set_error("UnsupportedError", bad.what());
  } catch (const BadTables& bad) {
    set_error("FormatError", bad.what());
  }
}

void bind_backends(nb::module_& module) {
  module.def("backend", [] { return backend().name; });
  module.def("use_backend", use_backend);
  module.def("backends", [] {
    nb::list names = new_list();
    for (const Backend* available : available_backends()) names.append(available->name);
    return names;
  });
}

}  // namespace
}  // namespace toksmith::python

NB_MODULE(_kernel, module) {
  using namespace toksmith::python;
  nb::set_leak_warnings(false);  // a daemon thread may rightly hold an engine at exit
  toksmith::prepare_to_throw();
  nb::register_exception_translator(translate);
  module.attr("VERSION") = TOKSMITH_VERSION;
  module.attr("BUILD") = TOKSMITH_BUILD;

  bind_backends(module);
  bind_tables(module);
  bind_vocabulary(module);
  bind_bpe(module);
  bind_encoding(module);
  bind_sampling(module);
  bind_decoding(module);
  bind_shortcuts(module);
  bind_matrices(module);
  bind_training(module);
  bind_documents(module);
  bind_fit(module);
}
