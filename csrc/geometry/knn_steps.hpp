// The neighbour search as a GPU runs it: one thread for each point at every step, and no waiting for the host.
#pragma once

#include <type_traits>
#include <utility>

#include "geometry/search.hpp"

namespace sgpc::geometry {

constexpr int kWarpSize = 32;
constexpr int kMergeWays = 4;

// Each batch's points, with bounds around every 8 of them, around every 8 of those, and so on.
template <class T>
struct Pyramid {
  static constexpr int kFanIn = 8;
  const Point<T>* points;
  Bounds<T>* levels;  // One level after the other, each with all batches.
  int64_t batches, count;

  // Around the points [begin, end) of a batch.
  SGPC_BODY Bounds<T> bounds(int64_t batch, int64_t begin, int64_t end) const {
    auto around = Bounds<T>::none();
    add_ends(around, points + batch * count, begin, end);
    const Bounds<T>* level = levels;
    for (int64_t size = blocks(count, kFanIn); begin < end; level += batches * size, size = blocks(size, kFanIn)) {
      add_ends(around, level + batch * size, begin, end);
    }
    return around;
  }

  // Adds the items at both ends that fill no entry of the next level, and leaves the range in that level.
  template <class Item>
  SGPC_BODY static void add_ends(Bounds<T>& around, const Item* items, int64_t& begin, int64_t& end) {
    const int64_t inner_begin = blocks(begin, kFanIn);
    const int64_t inner_end = end / kFanIn;
    around.add(items, begin, lesser(inner_begin * kFanIn, end)).add(items, greater(inner_end * kFanIn, begin), end);
    begin = inner_begin;
    end = inner_end;
  }
};

// Fills `level` and those above it, and returns the top: each batch's bounds.
template <class T, class Item, class Launcher>
const Bounds<T>* fill_levels(const Item* items, int64_t batches, int64_t count, Bounds<T>* level, Launcher& launcher) {
  const int64_t size = blocks(count, Pyramid<T>::kFanIn);
  launcher.each(batches * size, [=] SGPC_HOST_DEVICE(int64_t i) {
    const int64_t begin = i % size * Pyramid<T>::kFanIn;
    level[i] = Bounds<T>::none().add(items + i / size * count, begin, lesser(begin + Pyramid<T>::kFanIn, count));
  });
  return size == 1 ? level : fill_levels<T, Bounds<T>>(level, batches, size, level + batches * size, launcher);
}

// Where a key goes when kMergeWays sorted runs of `width` become one: after all that sort before it in any of them.
SGPC_BODY int64_t merged_place(const uint64_t* keys, int64_t count, int64_t width, int64_t at) {
  const int64_t own = at & ~(width - 1);
  const int64_t first = at & ~(kMergeWays * width - 1);
  int64_t place = first + at - own;
  for (int64_t run = first; run < lesser(first + kMergeWays * width, count); run += width) {
    if (run == own) continue;
    const uint64_t limit = keys[at] + (run < own);  // Equal keys keep their order.
    int32_t low = 0;
    int32_t high = int32_t(lesser(width, count - run));
    while (low < high) {
      const int32_t middle = low + (high - low) / 2;
      if (keys[run + middle] < limit) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    place += low;
  }
  return place;
}

// Each batch has 2 * count nodes, most of them unused: the children of the node that splits at m are 2m and 2m + 1.
// So thread m needs no other's result. It walks down from the root to see whether any node splits there.
template <class T, class Launcher>
const Node<T>* tree_nodes(const Pyramid<T>& pyramid, const uint64_t* all_keys, Launcher& launcher) {
  const int32_t count = int32_t(pyramid.count);
  Node<T>* nodes = launcher.template allocate<Node<T>>(2 * pyramid.batches * count);
  launcher.each(pyramid.batches * count, [=] SGPC_HOST_DEVICE(int64_t i) {
    const int64_t batch = i / count;
    const uint64_t* keys = all_keys + batch * count;
    const int32_t own = int32_t(i % count);
    int32_t begin = 0;
    int32_t end = count;
    while (own != 0) {
      if (end - begin <= kLeafSize) return;
      const int32_t middle = split(keys, begin, end);
      if (middle == own) break;
      (own < middle ? end : begin) = middle;
    }
    for (int child = 0; child < (own ? 2 : 1); ++child) {
      const int32_t from = child ? own : begin;
      const int32_t to = child || !own ? end : own;
      const bool is_leaf = to - from <= kLeafSize;
      nodes[2 * i + child] = {pyramid.bounds(batch, from, to), is_leaf ? uint32_t(from) : 2u * split(keys, from, to),
                              is_leaf ? uint32_t(to - from) : 0u};
    }
  });
  return nodes;
}

enum class Order { given, curve, tree };

// All batches' trees, one after the other.
template <class T, class Launcher>
Tree<T> arrange(const T* xyz, const uint8_t* mask, int64_t batches, int32_t count, Order order, Launcher& launcher) {
  const int64_t total = batches * count;
  Point<T>* points = launcher.template allocate<Point<T>>(total);
  launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
    points[i] = Point<T>::load(xyz, mask, i - i % count, int32_t(i % count));
  });
  if (order == Order::given || total == 0) return {points, nullptr, count};

  Bounds<T>* levels = launcher.template allocate<Bounds<T>>(batches * (count / (Pyramid<T>::kFanIn - 1) + 16));
  const Bounds<T>* bounds = fill_levels(points, batches, count, levels, launcher);
  uint64_t* keys = launcher.template allocate<uint64_t>(2 * total);
  uint64_t* next_keys = keys + total;
  int32_t* rows = launcher.template allocate<int32_t>(2 * total);
  int32_t* next_rows = rows + total;
  launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
    const Bounds<T> around = bounds[i / count];
    keys[i] = points[i].present() ? hilbert_key<uint64_t, 20>(points[i], around, around.half_side()) : 1ull << 60;
    rows[i] = points[i].row;
  });
  for (int64_t width = 1; width < count; width *= kMergeWays) {
    launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
      const int64_t first = i - i % count;
      const int64_t place = first + merged_place(keys + first, count, width, i - first);
      next_keys[place] = keys[i];
      next_rows[place] = rows[i];
    });
    std::swap(keys, next_keys);
    std::swap(rows, next_rows);
  }
  launcher.each(total,
                [=] SGPC_HOST_DEVICE(int64_t i) { points[i] = Point<T>::load(xyz, mask, i - i % count, rows[i]); });
  if (order == Order::curve) return {points, nullptr, count};

  fill_levels(points, batches, count, levels, launcher);
  return {points, tree_nodes(Pyramid<T>{points, levels, batches, count}, keys, launcher), count};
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
  const int64_t padded = blocks(job.query_count, kWarpSize) * kWarpSize;
  const int64_t total = job.batches * padded;
  T* spare_distances = Size ? nullptr : launcher.template allocate<T>(total * job.k);
  int32_t* spare_rows = Size ? nullptr : launcher.template allocate<int32_t>(total * job.k);
  launcher.each(total, [=] SGPC_HOST_DEVICE(int64_t i) {
    using Lanes = std::conditional_t<Size == 0, OneLane<T>, WarpLanes<T>>;
    const int64_t batch = i / padded;
    const int64_t first = batch * job.query_count;
    const Point<T> point = queries[first + lesser<int64_t>(i % padded, job.query_count - 1)];
    const int64_t before = batch * trees.count;
    const Tree<T> tree{trees.points + before, trees.nodes ? trees.nodes + 2 * before : nullptr, trees.count};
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
  const Order point_order = job.indexed ? Order::tree : Order::given;
  const Order query_order = job.indexed ? Order::curve : Order::given;
  const Tree<T> trees = arrange(job.points, job.point_mask, job.batches, job.point_count, point_order, launcher);
  const Point<T>* queries = trees.points;
  if (!job.searches_itself()) {
    queries = arrange(job.queries, job.query_mask, job.batches, job.query_count, query_order, launcher).points;
  }
  if (job.k == 1) return answer<1>(job, trees, queries, launcher);
  if (job.k <= 16) return answer<16>(job, trees, queries, launcher);
  if (job.k <= 32) return answer<32>(job, trees, queries, launcher);
  answer<0>(job, trees, queries, launcher);
}

}  // namespace sgpc::geometry
