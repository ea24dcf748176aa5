// Rows of a block in batches of two vectors, for *.lanes.cpp files. Rows near each other mostly share a class, so work
// is done once for each class in a batch, on a set of its rows.
#pragma once

#include "entropy/vector.hpp"
#include "graph/scene.hpp"

namespace sgpc::graph {
inline namespace SGPC_LANES {

constexpr int kBatchRows = kWidth;
constexpr int kVectors = 2;
constexpr int kDoubleWidth = kBatchRows / kVectors;
using Doubles = double __attribute__((vector_size(8 * kDoubleWidth), may_alias));
using Longs = int64_t __attribute__((vector_size(8 * kDoubleWidth), may_alias));
using Lanes = uint32_t;  // A set of a batch's rows, as bits.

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

#if defined(__x86_64__) && SGPC_TARGET == 3  // GCC would compare and blend, where an operand is a constant.
SGPC_INLINE Doubles lower(Doubles a, Doubles b) { return _mm512_maskz_min_pd(255, a, b); }
SGPC_INLINE Doubles higher(Doubles a, Doubles b) { return _mm512_maskz_max_pd(255, a, b); }
#else
SGPC_INLINE Doubles lower(Doubles a, Doubles b) { return a < b ? a : b; }
SGPC_INLINE Doubles higher(Doubles a, Doubles b) { return a > b ? a : b; }
#endif

// `test(v)` compares the lanes of vector v.
template <class Test>
SGPC_INLINE Lanes lanes_where(Test test) {
  Lanes lanes = 0;
  SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) lanes |= lanes_of(Longs(test(v))) << v * kDoubleWidth;
  return lanes;
}

SGPC_INLINE Lanes lanes_equal(const int64_t* values, int64_t value) {
  return lanes_where([=](int v) { return reinterpret_cast<const Longs*>(values)[v] == value; });
}

// `chosen` in these lanes, and `others` in the rest.
SGPC_INLINE Ints blend(Lanes lanes, int32_t chosen, Ints others) {
  return (ints(1) << lane_numbers() & int32_t(lanes)) != 0 ? ints(chosen) : others;
}

// Calls visit(value, its lanes) for each distinct one among these lanes of a batch's `values`.
template <class Visit>
SGPC_INLINE void for_each_value(const int64_t* values, Lanes lanes, Visit visit) {
  while (lanes) {
    const int64_t value = values[first_of(lanes)];
    const Lanes same = lanes & lanes_equal(values, value);
    lanes &= ~same;
    visit(value, same);
  }
}

}  // namespace SGPC_LANES
}  // namespace sgpc::graph
