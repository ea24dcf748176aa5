#include "util/target.hpp"

#include <cstdlib>
#include <string>
#include <string_view>

#include "util/error.hpp"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace sgpc {
namespace {

constexpr std::string_view kNames[] = {"baseline", "128", "avx2", "avx512"};

bool processor_runs(Target target) {
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  switch (target) {
    case Target::baseline:
      return true;
    case Target::v128:
      return __builtin_cpu_supports("sse4.1");
    case Target::avx2:
      return has_avx2;
    case Target::avx512:
      return has_avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512vl");
  }
#elif defined(__aarch64__) && defined(__linux__)
  if (target == Target::v128) return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__aarch64__) && defined(__APPLE__)
  if (target == Target::v128) return true;
#endif
  return target == Target::baseline;
}

bool is_usable(int number) { return (SGPC_BUILT_TARGETS >> number & 1) && processor_runs(static_cast<Target>(number)); }

}  // namespace

Target chosen_target() {
  const char* setting = std::getenv("SGPC_VECTOR");
  const std::string_view wanted = setting ? setting : "";
  for (int number = 3; number >= 0; --number) {
    if ((wanted.empty() || wanted == kNames[number]) && is_usable(number)) return static_cast<Target>(number);
  }
  std::string usable;
  for (int number = 0; number < 4; ++number) {
    if (is_usable(number)) usable += (usable.empty() ? "" : ", ") + std::string(kNames[number]);
  }
  if (usable.empty()) throw Error(Fault::argument, "this build of sgpc has no vector target that the processor runs");
  throw Error(Fault::argument, "SGPC_VECTOR is '" + std::string(wanted) + "'; here it can be " + usable);
}

}  // namespace sgpc
