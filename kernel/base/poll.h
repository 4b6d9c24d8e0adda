#pragma once

#include <functional>

namespace toksmith {

// Called many times a second during long work, which it can end by throwing.
using Poll = std::function<void()>;

}  // namespace toksmith
