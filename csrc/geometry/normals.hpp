// Surface normals from neighbours that a search has found.
#pragma once

#include "geometry/box.hpp"

namespace sgpc::geometry {

template <class T>
struct NormalJob {
  const T *points, *distances;  // (N, 3) and (count, k)
  const int64_t* indices;       // (count, k)
  int64_t count;
  int32_t k;
  double radius;  // Farther neighbours do not count.
  T* normals;     // (count, 3)
};

template <class T, class Launcher>
void run(const NormalJob<T>& job, Launcher& launcher) {
  launcher.each(job.count, [job] SGPC_HOST_DEVICE(int64_t query) {
    Moments moments;
    for (int64_t i = query * job.k; i < (query + 1) * job.k && job.distances[i] < job.radius; ++i) {
      moments.add(Vec3::from(job.points + 3 * job.indices[i]));
    }
    principal_axes(moments).w.store(job.normals + 3 * query);
  });
}

}  // namespace sgpc::geometry
