// Integer arithmetic that is defined for every input.
#pragma once

#include <cstdint>
#include <cstring>

#include "util/portable.hpp"

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace sgpc {

SGPC_INLINE int bit_length(uint64_t value) {
#ifdef _MSC_VER
  unsigned long top;
  return _BitScanReverse64(&top, value) ? static_cast<int>(top) + 1 : 0;
#else
  return value ? 64 - __builtin_clzll(value) : 0;
#endif
}

// Sums and differences modulo 2^64.
SGPC_INLINE int64_t plus(int64_t a, int64_t b) { return static_cast<int64_t>(uint64_t(a) + uint64_t(b)); }
SGPC_INLINE int64_t minus(int64_t a, int64_t b) { return static_cast<int64_t>(uint64_t(a) - uint64_t(b)); }
SGPC_INLINE uint64_t magnitude(int64_t value) { return value < 0 ? 0 - uint64_t(value) : uint64_t(value); }

template <class T>
SGPC_INLINE T clamped(T value, T low, T high) {
  value = value < low ? low : value;
  return value > high ? high : value;
}

template <class T>
SGPC_INLINE T within(T value, T limit) {
  return clamped<T>(value, -limit, limit);
}

// The nearest integer, for |value| < 2^51 and |value| < 2^22. Adding the constant pushes the fraction out.
SGPC_INLINE double nearest(double value) { return value + 6755399441055744.0 - 6755399441055744.0; }
SGPC_INLINE float nearest(float value) { return value + 12582912.0f - 12582912.0f; }

}  // namespace sgpc
