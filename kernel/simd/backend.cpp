#include "simd/backend.h"

#include <atomic>
#include <string>

namespace toksmith {
namespace {

#if defined(TOKSMITH_X86) && defined(_MSC_VER)

// Bits of CPUID leaf 7, and of the register states that the system saves.
bool has(int ebx, int ecx, u64 states) {
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const bool can_ask_states = basic[2] >> 27 & 1;
  return can_ask_states && (_xgetbv(0) & states) == states && (extended[1] & ebx) == ebx &&
         (extended[2] & ecx) == ecx;
}
bool has_avx2() { return has(1 << 3 | 1 << 5 | 1 << 8, 0, 0x06); }
bool has_avx512() {
  return has_avx2() && has(1 << 16 | 1 << 17 | 1 << 30 | 1 << 31, 1 << 1 | 1 << 6, 0xE6);
}

#elif defined(TOKSMITH_X86)

bool has_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}
bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
}

#endif

std::atomic<const Backend*> chosen = available_backends().front();

}  // namespace

std::vector<const Backend*> available_backends() {
  std::vector<const Backend*> backends;
#if defined(TOKSMITH_X86)
  if (has_avx512()) backends.push_back(&kAvx512);
  if (has_avx2()) backends.push_back(&kAvx2);
#elif defined(TOKSMITH_ARM)
  backends.push_back(&kNeon);
#endif
  backends.push_back(&kPortable);
  return backends;
}

const Backend& backend() { return *chosen.load(std::memory_order_relaxed); }

void use_backend(std::string_view name) {
  std::string names;
  for (const Backend* candidate : available_backends()) {
    if (candidate->name == name) return chosen.store(candidate);
    names += (names.empty() ? "" : ", ") + std::string(candidate->name);
  }
  throw BadArgument("this processor has no such back end; choose from " + names);
}

}  // namespace toksmith
