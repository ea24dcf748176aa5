// The nearest-neighbour search of the CPU and of CUDA. Neighbouring queries walk the tree together, one in each lane of
// a vector. `Lanes` gives the types Real and Index, and below(a, b), which has one bit for each lane where a < b.
#pragma once

#include "geometry/tree.hpp"

namespace sgpc::geometry {

// Queries (batches, query_count, 3) against points (batches, point_count, 3). A null mask keeps every row.
template <class T>
struct KnnJob {
  const T *points, *queries;
  const uint8_t *point_mask, *query_mask;
  int64_t batches;
  int32_t point_count, query_count, k;
  bool indexed, squared;
  T* distances;      // (batches, query_count, k), rising.
  int64_t* indices;  // The same shape; -1 where there is no neighbour.

  SGPC_BODY bool searches_itself() const {
    return points == queries && point_mask == query_mask && point_count == query_count;
  }
};

template <class T>
struct OneLane {
  using Real = T;
  using Index = int32_t;
  static constexpr int kWidth = 1;
  SGPC_BODY static uint32_t below(T a, T b) { return a < b; }
  SGPC_BODY static int count(uint32_t bits) { return bits; }
};

// The best candidates so far, by rising squared distance. Size is their number, or 0 if only `size` knows it.
template <class Lanes, int Size>
struct Nearest {
  using Real = typename Lanes::Real;
  using Index = typename Lanes::Index;

  Real* distances;
  Index* rows;
  int size;

  SGPC_BODY int last() const { return (Size ? Size : size) - 1; }

  // Keeps k candidates nearer than `limit`, in the last k places. Nothing can displace the places before them.
  SGPC_BODY void reset(int k, Real limit) {
    for (int i = 0; i <= last(); ++i) {
      distances[i] = i > last() - k ? limit : Real{} - 1;
      rows[i] = Index{} - 1;
    }
  }

  SGPC_BODY void offer(Real distance, Index row) {
    if (Size != 1 && !Lanes::below(distance, distances[last()])) return;
    int i = last();
    SGPC_UNROLL
    for (; i > 0; --i) {
      if (!Size && !Lanes::below(distance, distances[i - 1])) break;
      rows[i] = distance < distances[i - 1] ? rows[i - 1] : distance < distances[i] ? row : rows[i];
      distances[i] = greater(distances[i - 1], lesser(distances[i], distance));
    }
    rows[i] = distance < distances[i] ? row : rows[i];
    distances[i] = lesser(distances[i], distance);
  }
};

template <class Lanes>
struct Query {
  using Real = typename Lanes::Real;
  Real x, y, z;

  template <class T>
  SGPC_BODY Real squared_distance(const Point<T>& point) const {
    return squared_length(x - point.x, y - point.y, z - point.z);
  }

  // Rounds as the distance to a point does, so that copies of a point already found are never visited.
  template <class T>
  SGPC_BODY Real squared_distance(const Bounds<T>& bounds) const {
    return squared_length(gap(x, bounds.low[0], bounds.high[0]), gap(y, bounds.low[1], bounds.high[1]),
                          gap(z, bounds.low[2], bounds.high[2]));
  }

  // Infinity, or for an absent query a limit that nothing is under.
  template <class T>
  SGPC_BODY Real limit() const {
    return x == x ? Real{} + T(INFINITY) : Real{} - 1;
  }

 private:
  template <class T>
  SGPC_BODY static Real gap(Real value, T low, T high) {
    return value - lesser(greater(value, low - Real{}), high - Real{});
  }
  SGPC_BODY static Real squared_length(Real a, Real b, Real c) { return a * a + b * b + c * c; }
};

template <class T, class Lanes, int Size>
SGPC_BODY void scan(const Point<T>* points, int32_t count, const Query<Lanes>& query, Nearest<Lanes, Size>& nearest) {
  for (int32_t i = 0; i < count; ++i) {
    const Point<T> point = points[i];
    nearest.offer(query.squared_distance(point), typename Lanes::Index{} + point.row);
  }
}

template <class T, class Lanes, int Size>
SGPC_BODY void search(const Tree<T>& tree, const Query<Lanes>& query, Nearest<Lanes, Size>& nearest) {
  uint32_t waiting[kMaxDepth];
  uint32_t at = 0;
  int depth = 0;
  while (true) {
    const uint32_t first = tree.nodes ? tree.nodes[at].first : 0;
    const uint32_t count = tree.nodes ? tree.nodes[at].count : tree.count;
    if (count || !tree.nodes) {
      scan(tree.points + first, count, query, nearest);
    } else {
      const auto worst = nearest.distances[nearest.last()];
      const auto left = query.squared_distance(tree.nodes[first].bounds);
      const auto right = query.squared_distance(tree.nodes[first + 1].bounds);
      const uint32_t want_left = Lanes::below(left, worst);
      const uint32_t want_right = Lanes::below(right, worst);
      if (want_left | want_right) {
        const int for_left = Lanes::count(Lanes::below(left, right) & want_left);
        const bool right_first = Lanes::count(Lanes::below(right, left) & want_right) > for_left;
        at = first + right_first;
        waiting[depth] = first + !right_first;
        depth += (want_left != 0) & (want_right != 0);
        continue;
      }
    }
    do {
      if (depth == 0) return;
      at = waiting[--depth];
    } while (!Lanes::below(query.squared_distance(tree.nodes[at].bounds), nearest.distances[nearest.last()]));
  }
}

// What a query that was not searched reports: 0 if it is masked, and NaN if it is not finite.
template <class T>
SGPC_BODY T absent_distance(const KnnJob<T>& job, int64_t query) {
  return job.query_mask && !job.query_mask[query] ? T(0) : T(NAN);
}

}  // namespace sgpc::geometry
