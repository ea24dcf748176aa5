// The backward pass of the distance from each query to its nearest point.
#pragma once

#include "geometry/tree.hpp"

namespace sgpc::geometry {

template <class T>
struct GradientJob {
  const T *points, *queries;  // (batches, point_count, 3) and (batches, query_count, 3)
  const int64_t* indices;     // (batches, query_count), from the search.
  const T* upstream;          // The gradient of the distances: (batches, query_count), or if `is_sum` (batches).
  int64_t batches;
  int32_t point_count, query_count;
  bool squared, is_sum;
  double weight;                       // A factor of `upstream`.
  T *point_gradient, *query_gradient;  // Added to. Either may be null.
};

template <class T>
SGPC_BODY void accumulate(T* total, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, value);
#else
  *total += value;  // A batch stays on one thread.
#endif
}

template <class T, class Launcher>
void run(const GradientJob<T>& job, Launcher& launcher) {
  const auto body = [job] SGPC_HOST_DEVICE(int64_t query) {
    if (job.indices[query] < 0) return;
    const int64_t point = query / job.query_count * job.point_count + job.indices[query];
    T offset[3];
    for (int axis = 0; axis < 3; ++axis) offset[axis] = job.queries[3 * query + axis] - job.points[3 * point + axis];
    const T length = std::sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
    const T upstream = job.upstream[job.is_sum ? query / job.query_count : query] * T(job.weight);
    const T scale = upstream * (job.squared ? 2 : length > 0 ? 1 / length : 0);
    for (int axis = 0; axis < 3; ++axis) {
      if (job.query_gradient) job.query_gradient[3 * query + axis] += scale * offset[axis];
      if (job.point_gradient) accumulate(job.point_gradient + 3 * point + axis, -scale * offset[axis]);
    }
  };
  if (job.query_count == 0) return;
  constexpr int64_t kQueriesPerTask = 16384;  // Rounded up to whole batches.
  launcher.each(job.batches * job.query_count, body, job.query_count * blocks(kQueriesPerTask, job.query_count));
}

}  // namespace sgpc::geometry
