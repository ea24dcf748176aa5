// The neighbour search as a GPU runs it: one thread for each point at every step, and no waiting for the host.
#pragma once

#include <utility>

#include "geometry/search.hpp"

namespace sgpc {

constexpr int kWarpSize = 32;
constexpr int kBoundsFanIn = 32;
constexpr int kMergeWays = 4;

// Each batch's bounds.
template <class T, class Item, class Launcher>
const Bounds<T>* batch_bounds(const Item* items, int64_t batches, int64_t count, Launcher& launcher) {
  const int64_t parts = blocks(count, kBoundsFanIn);
  Bounds<T>* bounds = launcher.template allocate<Bounds<T>>(batches * parts);
  launcher.each(batches * parts, [=] SGPC_HOST_DEVICE(int64_t i) {
    const int64_t begin = i % parts * kBoundsFanIn;
    bounds[i] = bounds_of<T>(items + i / parts * count, begin, begin + kBoundsFanIn, count);
  });
  return parts == 1 ? bounds : batch_bounds<T, Bounds<T>>(bounds, batches, parts, launcher);
}

struct alignas(16) Keyed {
  uint64_t key;
  int32_t row;
};

// Where an item goes when kMergeWays sorted runs of `width` become one: after all that sort before it in any of them.
SGPC_BODY int64_t merged_place(const Keyed* items, int64_t count, int64_t width, int64_t at) {
  const uint64_t key = items[at].key;
  const int64_t own = at & ~(width - 1), first = at & ~(kMergeWays * width - 1);
  int64_t place = first + at - own;
  for (int64_t run = first; run < lesser(first + kMergeWays * width, count); run += width) {
    if (run == own) continue;
    const uint64_t limit = key + (run < own);  // Equal keys keep their order.
    int32_t low = 0, high = int32_t(lesser(width, count - run));
    while (low < high) {
      const int32_t middle = low + (high - low) / 2;
      items[run + middle].key < limit ? low = middle + 1 : high = middle;
    }
    place += low;
  }
  return place;
}

// Each batch's points, along the curve if `sorted`.
template <class T, class Launcher>
const Point<T>* arrange(const T* xyz, const uint8_t* mask, int64_t batches, int32_t count, bool sorted,
                        Launcher& launcher) {
  const int64_t total = batches * count;
  Point<T>* points = launcher.template allocate<Point<T>>(total);
  launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
    points[i] = Point<T>::load(xyz, mask, i - i % count, int32_t(i % count));
  });
  if (!sorted || total == 0) return points;

  const Bounds<T>* bounds = batch_bounds<T>(points, batches, count, launcher);
  Keyed *from = launcher.template allocate<Keyed>(2 * total), *to = from + total;
  launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
    const Bounds<T> around = bounds[i / count];
    const uint64_t key = hilbert_key<uint64_t, 20>(points[i], around, around.half_side());
    from[i] = {points[i].present() ? key : uint64_t(1) << 60, points[i].row};
  });
  for (int64_t width = 1; width < count; width *= kMergeWays, std::swap(from, to)) {
    launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
      const int64_t first = i - i % count;
      to[first + merged_place(from + first, count, width, i - first)] = from[i];
    });
  }
  launcher.each(total,
                [=] SGPC_HOST_DEVICE(int64_t i) { points[i] = Point<T>::load(xyz, mask, i - i % count, from[i].row); });
  return points;
}

template <class T, class Launcher>
const Bounds<T>* tree_nodes(const Point<T>* points, int64_t batches, int32_t count, Launcher& launcher) {
  const int64_t leaves = leaves_for(count);
  Bounds<T>* nodes = launcher.template allocate<Bounds<T>>(batches * 2 * leaves);
  launcher.each(batches * leaves, [=] SGPC_HOST_DEVICE(int64_t i) {
    const int64_t batch = i / leaves, leaf = i % leaves;
    nodes[(2 * batch + 1) * leaves + leaf] =
        bounds_of<T>(points + batch * count, leaf * kLeafSize, (leaf + 1) * kLeafSize, count);
  });
  for (int64_t done = leaves; done > 1; done /= 16) {  // Four levels a step, each straight from the level `done`.
    const int64_t first = greater<int64_t>(done / 16, 1), size = done - first;
    launcher.each(batches * size, [=] SGPC_HOST_DEVICE(int64_t i) {
      Bounds<T>* tree = nodes + i / size * 2 * leaves;
      const int64_t node = first + i % size;
      int64_t span = 2;
      while (node * span < done) span *= 2;
      tree[node] = bounds_of<T>(tree, node * span, (node + 1) * span, 2 * leaves);
    });
  }
  return nodes;
}

// A warp's threads walk the tree together, as the lanes of a vector do. On the host each walks alone.
template <class T>
struct WarpLanes : OneLane<T> {
#ifdef __CUDA_ARCH__
  __device__ static uint32_t below(T a, T b) { return __ballot_sync(0xFFFFFFFF, a < b); }
  __device__ static int count(uint32_t bits) { return __popc(bits); }
#endif
};

// Up to Size neighbours are held in registers; with Size 0, any number in memory.
template <int Size, class T, class Launcher>
void answer(const KnnJob<T>& job, const Tree<T>& trees, const Point<T>* queries, Launcher& launcher) {
  const int64_t padded = blocks(job.query_count, kWarpSize) * kWarpSize, total = job.batches * padded;
  T* spare_distances = Size ? nullptr : launcher.template allocate<T>(total * job.k);
  int32_t* spare_rows = Size ? nullptr : launcher.template allocate<int32_t>(total * job.k);
  launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
#ifdef SGPC_ALONE
    using Lanes = OneLane<T>;
#else
    using Lanes = std::conditional_t<Size == 0, OneLane<T>, WarpLanes<T>>;
#endif
    const int64_t batch = i / padded, first = batch * job.query_count;
    const Point<T> point = queries[first + lesser<int64_t>(i % padded, job.query_count - 1)];
    const Tree<T> tree{trees.points + batch * trees.count,
                       trees.nodes ? trees.nodes + batch * 2 * trees.leaves : nullptr, trees.count, trees.leaves};
    T own_distances[Size + 1];
    int32_t own_rows[Size + 1];
    Nearest<Lanes, Size> nearest{Size ? own_distances : spare_distances + i * job.k,
                                 Size ? own_rows : spare_rows + i * job.k, job.k};
    const Query<Lanes> query{point.x, point.y, point.z};
    nearest.reset(job.k, query.template limit<T>());
    search(tree, query, nearest);
    if (i % padded >= job.query_count) return;
    const int unused = nearest.last() + 1 - job.k;
    for (int place = 0; place <= nearest.last(); ++place) {
      if (place < unused) continue;
      const int64_t at = (first + point.row) * job.k + place - unused;
      const T distance = job.squared ? nearest.distances[place] : std::sqrt(nearest.distances[place]);
      job.distances[at] = point.present() ? distance : absent_distance(job, first + point.row);
      job.indices[at] = nearest.rows[place];
    }
  });
}

template <class T, class Launcher>
void run(const KnnJob<T>& job, Launcher& launcher) {
  const Point<T>* points = arrange(job.points, job.point_mask, job.batches, job.point_count, job.indexed, launcher);
  const Point<T>* queries =
      job.searches_itself() ? points
                            : arrange(job.queries, job.query_mask, job.batches, job.query_count, job.indexed, launcher);
  const Tree<T> trees{points, job.indexed ? tree_nodes(points, job.batches, job.point_count, launcher) : nullptr,
                      job.point_count, job.indexed ? leaves_for(job.point_count) : 1};
  if (job.k == 1) return answer<1>(job, trees, queries, launcher);
  if (job.k <= 16) return answer<16>(job, trees, queries, launcher);
  if (job.k <= 32) return answer<32>(job, trees, queries, launcher);
  answer<0>(job, trees, queries, launcher);
}

}  // namespace sgpc
