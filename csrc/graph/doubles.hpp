// Vectors of 64-bit lanes, for *.lanes.cpp files, and sets of lanes as the bits of an integer.
#pragma once

#include "entropy/vector.hpp"

namespace sgpc::graph {
inline namespace SGPC_LANES {

constexpr int kDoubleWidth = kWidth / 2;
using Doubles = double __attribute__((vector_size(8 * kDoubleWidth), may_alias));
using Longs = int64_t __attribute__((vector_size(8 * kDoubleWidth), may_alias));
using Lanes = uint32_t;

// The lanes in which a comparison holds.
SGPC_INLINE Lanes lanes_of(Longs mask) {
#if defined(__x86_64__) && SGPC_TARGET == 3
  return _mm512_movepi64_mask(__m512i(mask));
#elif defined(__x86_64__) && SGPC_TARGET == 2
  return _mm256_movemask_pd(__m256d(mask));
#else
  return Lanes(mask[0] & 1) | Lanes(mask[1] & 2);
#endif
}

// The inverse. Higher bits are ignored.
SGPC_INLINE Longs mask_of(Lanes lanes) {
  Longs bits = {};
  SGPC_UNROLLED for (int lane = 0; lane < kDoubleWidth; ++lane) bits[lane] = 1 << lane;
  return (bits & int64_t(lanes)) != 0;
}

SGPC_INLINE int first_of(Lanes lanes) { return __builtin_ctz(lanes); }

SGPC_INLINE Doubles lower(Doubles a, Doubles b) { return a < b ? a : b; }
SGPC_INLINE Doubles higher(Doubles a, Doubles b) { return a > b ? a : b; }

}  // namespace SGPC_LANES
}  // namespace sgpc::graph
