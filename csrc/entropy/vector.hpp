// Vectors of 32-bit lanes, for *.lanes.cpp files. They are GCC's and Clang's vector extensions: operators work lane by
// lane, a scalar operand is repeated, and a comparison gives -1 or 0 in each lane.
//
// Results must not depend on the vector's width. So never combine floats across lanes, and keep them finite and normal.
#pragma once

#include <cstdint>
#include <cstring>

#include "util/portable.hpp"
#include "util/target.hpp"

// Each target has its own copy of what follows.
#define SGPC_JOIN(first, second) first##second
#define SGPC_TARGET_NAMESPACE(number) SGPC_JOIN(target, number)
#define SGPC_LANES SGPC_TARGET_NAMESPACE(SGPC_TARGET)

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kWidth = kTarget == Target::avx512 ? 16 : kTarget == Target::avx2 ? 8 : 4;  // Lanes in a vector.

using Ints = int32_t __attribute__((vector_size(4 * kWidth)));
using Uints = uint32_t __attribute__((vector_size(4 * kWidth)));
using Floats = float __attribute__((vector_size(4 * kWidth)));
using Shorts = int16_t __attribute__((vector_size(4 * kWidth)));    // Two a lane.
using Ushorts = uint16_t __attribute__((vector_size(4 * kWidth)));  // The same, for sums that wrap.

SGPC_INLINE Ints ints(int32_t value) { return Ints{} + value; }
SGPC_INLINE Floats floats(float value) { return value - Floats{}; }

// 0, 1, 2 ...
SGPC_INLINE Ints lane_numbers() {
  Ints numbers{};
  for (int lane = 0; lane < kWidth; ++lane) numbers[lane] = lane;
  return numbers;
}

// Addresses need not be aligned. Clang ignores a lowered alignment in `using`, so these are typedefs.
SGPC_INLINE Ints load(const int32_t* values) {
  typedef Ints Unaligned __attribute__((aligned(4)));
  return *reinterpret_cast<const Unaligned*>(values);
}
SGPC_INLINE Floats load(const float* values) {
  typedef Floats Unaligned __attribute__((aligned(4)));
  return *reinterpret_cast<const Unaligned*>(values);
}
SGPC_INLINE void store(int32_t* values, Ints vector) {
  typedef Ints Unaligned __attribute__((aligned(4)));
  *reinterpret_cast<Unaligned*>(values) = vector;
}
SGPC_INLINE void store(float* values, Floats vector) {
  typedef Floats Unaligned __attribute__((aligned(4)));
  *reinterpret_cast<Unaligned*>(values) = vector;
}

SGPC_INLINE Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }
// Toward zero. The values must fit: processors differ on those that do not.
SGPC_INLINE Ints truncated(Floats values) { return __builtin_convertvector(values, Ints); }
// To the nearest, for sizes under 2^22. Adding the constant pushes the fraction out.
SGPC_INLINE Ints rounded(Floats values) { return Ints(values + 12582912.f) - 0x4B400000; }

// Modulo 2^32.
SGPC_INLINE Ints plus(Ints a, Ints b) { return Ints(Uints(a) + Uints(b)); }
SGPC_INLINE Ints minus(Ints a, Ints b) { return Ints(Uints(a) - Uints(b)); }

}  // namespace SGPC_LANES
}  // namespace sgpc

// The few operations that need a target's own instructions.
#if defined(__x86_64__) && SGPC_TARGET > 0
#include "entropy/targets/x86.hpp"
#elif defined(__aarch64__) && SGPC_TARGET > 0
#include "entropy/targets/neon.hpp"
#else
#include "entropy/targets/baseline.hpp"
#endif

namespace sgpc {
inline namespace SGPC_LANES {

SGPC_INLINE Ints min(Ints a, Ints b) { return a < b ? a : b; }
SGPC_INLINE Ints max(Ints a, Ints b) { return a > b ? a : b; }
SGPC_INLINE Ints clamp(Ints values, int32_t low, int32_t high) { return min(max(values, ints(low)), ints(high)); }
SGPC_INLINE Floats clamp(Floats values, float low, float high) { return min(max(values, floats(low)), floats(high)); }
// Not for the most negative integer.
SGPC_INLINE Ints abs(Ints values) { return values < 0 ? -values : values; }
SGPC_INLINE Floats abs(Floats values) { return Floats(Ints(values) & INT32_MAX); }
// `size` must not be negative.
SGPC_INLINE Floats with_sign(Floats size, Floats sign) { return Floats(Ints(size) | (Ints(sign) & INT32_MIN)); }

// A positive float's bits are its logarithm, drawn straight between powers of two. So a "log" here is log2 in units of
// 2^-23. It is exact at powers of two, at most 0.09 too low between them, and `from_log` undoes it exactly.
constexpr int kLogBits = 23;
SGPC_INLINE Ints to_log(Floats values) { return Ints(values) - (127 << kLogBits); }
SGPC_INLINE Floats from_log(Ints logs) { return Floats(logs + (127 << kLogBits)); }

}  // namespace SGPC_LANES
}  // namespace sgpc
