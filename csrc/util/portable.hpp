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
