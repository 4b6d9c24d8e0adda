// What the binding's files share. The stubs in `src/toksmith/_kernel/` say what each call does.
#pragma once

#include <optional>

#include "engine/engine.h"
#include "python/convert.h"
#include "python/lists.h"

namespace toksmith::python {

// Lets an argument be None, so that the error for a wrong type is ours.
inline constexpr auto kAny = nb::arg().none();

// An image, with the object that holds its bytes.
struct PyImage {
  explicit PyImage(nb::handle data) : view(data), image(view.items()) {}

  const View view;
  const Image image;
};

// An engine, with the image that it runs.
struct PyEngine {
  explicit PyEngine(nb::object source)
      : owner(std::move(source)), engine(nb::cast<const PyImage&>(owner).image) {}

  const nb::object owner;
  const Engine engine;
};

void bind_tables(nb::module_& module);
void bind_vocabulary(nb::module_& module);
void bind_bpe(nb::module_& module);
void bind_encoding(nb::module_& module);
void bind_sampling(nb::module_& module);
void bind_decoding(nb::module_& module);
void bind_shortcuts(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_training(nb::module_& module);
void bind_documents(nb::module_& module);
void bind_fit(nb::module_& module);

}  // namespace toksmith::python
