// The CPU's vector loops. packets.lanes.cpp defines them for each vector target.
#pragma once

#include "geometry/search.hpp"
#include "util/target.hpp"

namespace sgpc::geometry {

constexpr int kKeyBits = 30;
constexpr int kMaxVectorBytes = 64;

struct alignas(kMaxVectorBytes) VectorSlot {
  char bytes[kMaxVectorBytes];
};

template <Target, class T>
struct Packets {
  static void keys(const Point<T>* points, int32_t count, const Bounds<T>& bounds, uint32_t* keys);

  // Answers `count` queries of one batch. `slots` is room for 2 * job.k vectors.
  static void answer(const KnnJob<T>& job, int64_t batch, const Tree<T>& tree, const Point<T>* queries, int32_t count,
                     VectorSlot* slots);
};

}  // namespace sgpc::geometry
