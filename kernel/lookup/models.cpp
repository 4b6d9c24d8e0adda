#include "model/model.h"

namespace toksmith {

std::unique_ptr<Model> make_lookup_model(const Image&) { return nullptr; }

}  // namespace toksmith
