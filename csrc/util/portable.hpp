// What lets one per-point body serve the baseline CPU, wider vector units and CUDA.
#pragma once

#ifdef __CUDACC__
#define SGPC_HOST_DEVICE __host__ __device__
#else
#define SGPC_HOST_DEVICE
#endif

#ifdef _MSC_VER
#define SGPC_INLINE __forceinline
#define SGPC_NOINLINE __declspec(noinline)
#else
#define SGPC_INLINE inline __attribute__((always_inline))
#define SGPC_NOINLINE __attribute__((noinline))
#endif

// GCC unrolls a short loop before it tries vectors, and then often finds none.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define SGPC_VECTOR_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#define SGPC_UNROLLED _Pragma("GCC unroll 64")
#define SGPC_INDEPENDENT _Pragma("GCC ivdep")
#else
#define SGPC_VECTOR_LOOP
#define SGPC_UNROLLED
#define SGPC_INDEPENDENT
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
#include <type_traits>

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

template <VectorPath Path>
using PathTag = std::integral_constant<VectorPath, Path>;

#if SGPC_X86_PATHS
template <class Body>
SGPC_AVX2 __attribute__((flatten)) auto run_avx2(Body& body) {
  return body(PathTag<VectorPath::avx2>{});
}

template <class Body>
SGPC_AVX512 __attribute__((flatten)) auto run_avx512(Body& body) {
  return body(PathTag<VectorPath::avx512>{});
}
#endif

// Returns body(PathTag<vector_path()>), with the body and all it calls compiled for that path.
template <class Body>
auto on_vector_path(Body body) {
#if SGPC_X86_PATHS
  const VectorPath path = vector_path();
  if (path == VectorPath::avx512) return run_avx512(body);
  if (path == VectorPath::avx2) return run_avx2(body);
#endif
  return body(PathTag<VectorPath::baseline>{});
}

}  // namespace sgpc
