// What lets one per-point body serve the baseline CPU, wider vector units and CUDA.
#pragma once

#ifdef __CUDACC__
#define SGPC_HOST_DEVICE __host__ __device__
#else
#define SGPC_HOST_DEVICE
#endif

#ifdef _MSC_VER
#define SGPC_INLINE __forceinline
#else
#define SGPC_INLINE inline __attribute__((always_inline))
#endif

#if defined(__x86_64__) && defined(__GNUC__)
#define SGPC_X86_PATHS 1
#define SGPC_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define SGPC_AVX512 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))
#else
#define SGPC_X86_PATHS 0
#endif

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace sgpc {

enum class VectorPath { baseline, avx2, avx512 };

// The widest path that this processor runs, or a narrower one if the environment variable SGPC_VECTOR names it.
inline VectorPath vector_path() {
  VectorPath widest = VectorPath::baseline;
#if SGPC_X86_PATHS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
    widest = has_avx512 ? VectorPath::avx512 : VectorPath::avx2;
  }
#endif
  const char* setting = std::getenv("SGPC_VECTOR");
  const std::string_view wanted = setting ? setting : "";
  if (wanted == "baseline") return VectorPath::baseline;
  return wanted == "avx2" ? std::min(widest, VectorPath::avx2) : widest;
}

}  // namespace sgpc
