#pragma once

#include "decoding/decoder.h"
#include "python/module.h"

namespace toksmith::python {

// A decoder, with the image that it reads.
struct PyDecoder {
  explicit PyDecoder(nb::object source)
      : owner(std::move(source)),
        decoder(nb::cast<const PyImage&>(owner).image.within("decoder")) {}

  const nb::object owner;
  const Decoder decoder;
};

// The text of a list of known ids whose bytes are UTF-8. For any other list it gives nothing.
nb::object decode_if_plain(const Decoder& decoder, nb::handle list, bool skip_special);

}  // namespace toksmith::python
