// The spatial index of the CPU and of CUDA: points in the order of a Hilbert curve, under a flat binary tree that
// splits them where their keys first differ. So two children never overlap, as in a k-d tree, but one sort builds it.
#pragma once

#include <cmath>
#include <cstdint>

#include "util/portable.hpp"

#define SGPC_BODY SGPC_HOST_DEVICE SGPC_INLINE

#if defined(__GNUC__) && !defined(__CUDACC__)
#define SGPC_UNROLL _Pragma("GCC unroll 32")
#else
#define SGPC_UNROLL
#endif

namespace sgpc::geometry {

constexpr int kLeafSize = 32;
constexpr int kMaxKeyDepth = 64;              // Deeper nodes are split in the middle,
constexpr int kMaxDepth = kMaxKeyDepth + 30;  // which 2^30 points survive this often.

// Both work on vectors too, and give `a` if `b` is NaN.
template <class T>
SGPC_BODY T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SGPC_BODY T greater(T a, T b) {
  return b > a ? b : a;
}

SGPC_BODY int64_t blocks(int64_t count, int64_t size) { return (count + size - 1) / size; }

// A point that is masked or not finite is absent: it is NaN, which no comparison and no bounds take in.
template <class T>
struct alignas(16) Point {
  T x, y, z;
  int32_t row;

  SGPC_BODY static Point load(const T* xyz, const uint8_t* mask, int64_t first, int32_t row) {
    const T* p = xyz + 3 * (first + row);
    const T nan = T(NAN);
    const bool present = (!mask || mask[first + row]) && p[0] * 0 + p[1] * 0 + p[2] * 0 == 0;
    return present ? Point{p[0], p[1], p[2], row} : Point{nan, nan, nan, row};
  }
  SGPC_BODY bool present() const { return x == x; }
};

template <class T>
struct Bounds {
  T low[3], high[3];

  SGPC_BODY static Bounds none() {
    const T huge = T(INFINITY);
    return {{huge, huge, huge}, {-huge, -huge, -huge}};
  }
  SGPC_BODY void add(const Point<T>& p) { add(Bounds{{p.x, p.y, p.z}, {p.x, p.y, p.z}}); }
  SGPC_BODY void add(const Bounds& other) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = lesser(low[axis], other.low[axis]);
      high[axis] = greater(high[axis], other.high[axis]);
    }
  }
  // Items are points or bounds.
  template <class Item>
  SGPC_BODY Bounds& add(const Item* items, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) add(Item(items[i]));
    return *this;
  }
  // Halved, so that it cannot overflow.
  SGPC_BODY T half_side() const {
    return greater(greater(high[0] / 2 - low[0] / 2, high[1] / 2 - low[1] / 2), high[2] / 2 - low[2] / 2);
  }
};

// A leaf has the points [first, first + count). Otherwise count is 0, and the children are nodes first and first + 1.
template <class T>
struct alignas(16) Node {
  Bounds<T> bounds;
  uint32_t first, count;
};

template <class T>
struct Tree {
  const Point<T>* points;
  const Node<T>* nodes;  // The root comes first. Null for no index: a search then meets every point.
  int32_t count;
};

// Where the sorted keys [begin, end) are cut into two children: at their highest differing bit, or else in the middle.
template <class Key>
SGPC_BODY int32_t split(const Key* keys, int32_t begin, int32_t end) {
  const Key first = keys[begin];
  const Key last = keys[end - 1];
  if (first == last) return begin + (end - begin) / 2;
  for (int32_t size = end - begin; size > 1; size -= size / 2) {
    const Key key = keys[begin + size / 2];
    begin += (key ^ first) < (key ^ last) ? size / 2 : 0;
  }
  return begin + 1;
}

// Puts two zero bits after each of 10 bits.
SGPC_BODY uint32_t spread_bits(uint32_t v) {
  v = (v | v << 16) & 0x030000FF;
  v = (v | v << 8) & 0x0300F00F;
  v = (v | v << 4) & 0x030C30C3;
  return (v | v << 2) & 0x09249249;
}

// Mirrors x below `bit` if `axis` has that bit, and otherwise exchanges the two below it.
SGPC_BODY void turn_octant(uint32_t& x, uint32_t& axis, int bit) {
  const uint32_t below = (1u << bit) - 1;
  const uint32_t mirror = 0u - (axis >> bit & 1);
  const uint32_t exchange = (x ^ axis) & below & ~mirror;
  x ^= (below & mirror) | exchange;
  axis ^= exchange;
}

// The place of a point along a Hilbert curve through the cube around `bounds`, in 3 * Bits bits (Skilling's
// transform, which has no branches). Bits is at most 10 for a 32-bit key and 20 for a 64-bit one.
template <class Key, int Bits, class T>
SGPC_BODY Key hilbert_key(const Point<T>& point, const Bounds<T>& bounds, T half_side) {
  const T last = T((1 << Bits) - 1);
  const T scale = last / half_side;
  uint32_t x = int32_t(lesser(last, (point.x / 2 - bounds.low[0] / 2) * scale));
  uint32_t y = int32_t(lesser(last, (point.y / 2 - bounds.low[1] / 2) * scale));
  uint32_t z = int32_t(lesser(last, (point.z / 2 - bounds.low[2] / 2) * scale));
  SGPC_UNROLL
  for (int bit = Bits - 1; bit > 0; --bit) {
    turn_octant(x, x, bit);
    turn_octant(x, y, bit);
    turn_octant(x, z, bit);
  }
  Key key = 0;
  for (int shift = 0; shift < Bits; shift += 10) {
    const uint32_t part =
        spread_bits(x >> shift & 1023) << 2 | spread_bits(y >> shift & 1023) << 1 | spread_bits(z >> shift & 1023);
    key |= Key(part) << 3 * shift;
  }
  SGPC_UNROLL
  for (int step = 0; step < (Bits > 10 ? 6 : 5); ++step) key ^= key >> (1 << step);  // From Gray code.
  return key;
}

}  // namespace sgpc::geometry
