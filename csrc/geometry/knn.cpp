#include "geometry/knn.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "geometry/packets.hpp"
#include "util/parallel.hpp"

namespace sgpc {
namespace {

constexpr int kQueriesPerTask = 1024;
constexpr int kPointsPerThread = 4096;  // Fewer are done before a thread has started.

template <class T>
struct Loops {
  decltype(&Packets<VectorPath::baseline, T>::keys) keys;
  decltype(&Packets<VectorPath::baseline, T>::answer) answer;

  template <VectorPath Path>
  static Loops of() {
    return {Packets<Path, T>::keys, Packets<Path, T>::answer};
  }

  static Loops widest() {
#ifdef SGPC_WIDE_PACKETS
    if (vector_path() == VectorPath::avx512) return of<VectorPath::avx512>();
    if (vector_path() == VectorPath::avx2) return of<VectorPath::avx2>();
#endif
    return of<VectorPath::baseline>();
  }
};

template <class Item>
std::unique_ptr<Item[]> uninitialised(size_t count) {
  return std::unique_ptr<Item[]>(new Item[count]);
}

// Sorts points along the curve. Points that share a cell are sorted again within their own bounds, so that a far
// outlier, which makes the cells huge, does no harm.
template <class T>
class CurveSorter {
 public:
  CurveSorter(const Loops<T>& loops, Point<T>* points, int32_t count)
      : loops_(loops), points_(points), spare_(uninitialised<Point<T>>(count)), keys_(uninitialised<uint32_t>(count)) {}

  void sort(int32_t first, int32_t count) {
    Point<T>* points = points_ + first;
    uint32_t* keys = keys_.get() + first;
    const Bounds<T> bounds = bounds_of<T>(points, 0, count, count);
    if (!(bounds.half_side() > T(1e-30))) return;
    loops_.keys(points, count, bounds, keys);
    count < 256    ? sort_by_top<6, 1>(points, keys, count)
    : count < 8192 ? sort_by_top<9, 2>(points, keys, count)
                   : sort_by_top<10, 3>(points, keys, count);
    for (int32_t begin = 0, end; begin + 2 * kLeafSize < count; begin = end) {
      end = begin + 1;
      if (keys[begin] != keys[begin + 2 * kLeafSize]) continue;
      while (end < count && keys[end] == keys[begin]) ++end;
      sort(first + begin, end - begin);
    }
  }

 private:
  // A radix sort on the keys' top Digits * DigitBits bits, which are all that is left in `keys`.
  template <int DigitBits, int Digits>
  void sort_by_top(Point<T>* points, uint32_t* keys, int32_t count) {
    constexpr uint32_t kValues = 1 << DigitBits;
    const auto entries = uninitialised<uint64_t>(2 * size_t(count));
    uint64_t *from = entries.get(), *to = from + count;
    uint32_t starts[Digits][kValues] = {};
    for (int32_t i = 0; i < count; ++i) {
      const uint32_t key = keys[i] >> (kKeyBits - Digits * DigitBits);
      from[i] = uint64_t(key) << 32 | uint32_t(i);
      for (int digit = 0; digit < Digits; ++digit) ++starts[digit][(key >> digit * DigitBits) % kValues];
    }
    for (int digit = 0; digit < Digits; ++digit, std::swap(from, to)) {
      uint32_t* next = starts[digit];
      std::exclusive_scan(next, next + kValues, next, 0u);
      for (int32_t i = 0; i < count; ++i) to[next[(from[i] >> (32 + digit * DigitBits)) % kValues]++] = from[i];
    }
    for (int32_t i = 0; i < count; ++i) spare_[i] = points[uint32_t(from[i])], keys[i] = uint32_t(from[i] >> 32);
    std::copy_n(spare_.get(), count, points);
  }

  const Loops<T>& loops_;
  Point<T>* points_;
  std::unique_ptr<Point<T>[]> spare_;
  std::unique_ptr<uint32_t[]> keys_;
};

// One batch's points or queries, with the absent ones last.
template <class T>
struct Arranged {
  std::unique_ptr<Point<T>[]> points;
  int32_t present = 0;

  void load(const T* xyz, const uint8_t* mask, int64_t batch, int32_t count) {
    points = uninitialised<Point<T>>(count);
    int32_t front = 0, back = count;
    for (int32_t row = 0; row < count; ++row) {
      const auto point = Point<T>::load(xyz, mask, batch * count, row);
      points[point.present() ? front++ : --back] = point;
    }
    present = front;
  }
};

template <class T>
std::vector<Bounds<T>> tree_nodes(const Point<T>* points, int32_t count) {
  const int32_t leaves = leaves_for(count);
  std::vector<Bounds<T>> nodes(2 * size_t(leaves));
  for (int64_t leaf = 0; leaf < leaves; ++leaf) {
    nodes[leaves + leaf] = bounds_of<T>(points, leaf * kLeafSize, (leaf + 1) * kLeafSize, count);
  }
  for (int32_t node = leaves - 1; node > 0; --node) {
    nodes[node] = bounds_of<T>(nodes.data(), 2 * node, 2 * node + 2, 2 * leaves);
  }
  return nodes;
}

template <class T>
void answer_batch(const KnnJob<T>& job, const Loops<T>& loops, int64_t batch, int threads) {
  Arranged<T> sides[2];
  std::vector<Bounds<T>> nodes;
  parallel_for(job.searches_itself() ? 1 : 2, 1, threads, [&](size_t is_queries, size_t) {
    Arranged<T>& side = sides[is_queries];
    is_queries ? side.load(job.queries, job.query_mask, batch, job.query_count)
               : side.load(job.points, job.point_mask, batch, job.point_count);
    if (!job.indexed) return;
    CurveSorter<T>(loops, side.points.get(), side.present).sort(0, side.present);
    if (!is_queries) nodes = tree_nodes(side.points.get(), side.present);
  });
  const Tree<T> tree{sides[0].points.get(), job.indexed ? nodes.data() : nullptr, sides[0].present,
                     job.indexed ? leaves_for(sides[0].present) : 1};
  const Point<T>* queries = sides[!job.searches_itself()].points.get();
  parallel_for(job.query_count, kQueriesPerTask, threads, [&](size_t begin, size_t end) {
    const auto slots = uninitialised<VectorSlot>(2 * size_t(job.k));
    loops.answer(job, batch, tree, queries + begin, int32_t(end - begin), slots.get());
  });
}

}  // namespace

template <class T>
void knn(const KnnJob<T>& job, int threads) {
  const Loops<T> loops = Loops<T>::widest();
  const int64_t work = job.batches * (job.point_count + int64_t(job.query_count) * job.k);
  threads = int(std::min<int64_t>(threads, 1 + work / kPointsPerThread));
  const bool by_batch = job.batches >= threads;
  parallel_for(job.batches, 1, by_batch ? threads : 1,
               [&](size_t batch, size_t) { answer_batch(job, loops, batch, by_batch ? 1 : threads); });
}

template void knn(const KnnJob<float>&, int);
template void knn(const KnnJob<double>&, int);

}  // namespace sgpc
