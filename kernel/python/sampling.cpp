#include "engine/sampling.h"

#include "python/module.h"

namespace toksmith::python {
namespace {

nb::list sample_ids(const PyEngine& self, nb::handle object, nb::handle add_special,
                    nb::handle allowed, u64 seed, double strength) {
  const Text text = read_text(object);
  const Request request = read_request(add_special, allowed, nb::none());
  Buffer<Id> ids;
  {
    const ReleaseIfLong release(text.size());
    ids = sample(self.engine, text, request, seed, strength);
  }
  return to_list(ids);
}

nb::list nbest(const PyEngine& self, nb::handle object, nb::handle add_special, nb::handle allowed,
               size_t count) {
  const Text text = read_text(object);
  const Request request = read_request(add_special, allowed, nb::none());
  std::vector<Segmentation> best;
  {
    const ReleaseIfLong release(text.size() * count);
    best = best_segmentations(self.engine, text, request, count);
  }
  nb::list results = new_list();
  for (const auto& [ids, score] : best) results.append(nb::make_tuple(to_list(ids), score));
  return results;
}

}  // namespace

void bind_sampling(nb::module_& module) {
  module.def("sample", sample_ids, nb::arg(), kAny, kAny, kAny, nb::arg(), nb::arg());
  module.def("nbest", nbest, nb::arg(), kAny, kAny, kAny, nb::arg());
}

}  // namespace toksmith::python
