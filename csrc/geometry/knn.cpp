#include "geometry/knn.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "geometry/packets.hpp"
#include "util/parallel.hpp"

namespace sgpc::geometry {
namespace {

constexpr int kQueriesPerTask = 1024;
constexpr int kPointsPerThread = 4096;  // Fewer are done before a thread has started.

// Fewer points are sorted by fewer bits of their keys.
constexpr int kFewPoints = 256;
constexpr int kManyPoints = 8192;
constexpr double kLeastSide = 1e-30;  // Points within it count as in one place.

template <class T>
struct Loops {
  decltype(&Packets<Target::baseline, T>::keys) keys;
  decltype(&Packets<Target::baseline, T>::answer) answer;

  static Loops chosen() {
    return for_target(chosen_target(), [](auto tag) {
      using Own = Packets<decltype(tag)::value, T>;
      return Loops{Own::keys, Own::answer};
    });
  }
};

template <class Item>
std::unique_ptr<Item[]> uninitialised(size_t count) {
  return std::unique_ptr<Item[]>(new Item[count]);
}

// One batch's points or queries.
template <class T>
class Arranged {
 public:
  explicit Arranged(const Loops<T>& loops) : loops_(loops) {}

  // The absent ones come last.
  void load(const T* xyz, const uint8_t* mask, int64_t batch, int32_t count) {
    points_ = uninitialised<Point<T>>(count);
    int32_t front = 0;
    int32_t back = count;
    for (int32_t row = 0; row < count; ++row) {
      const auto point = Point<T>::load(xyz, mask, batch * count, row);
      points_[point.present() ? front++ : --back] = point;
    }
    present_ = front;
  }

  void arrange(bool with_tree) {
    if (present_ <= kLeafSize) return;
    keys_ = uninitialised<uint32_t>(present_);
    if (with_tree) {
      nodes_.reserve(present_ / 6);
      nodes_.resize(1);
      sort(0, present_);
      build(0, 0, present_, 0);
    } else {
      sort_fully(0, present_);
    }
  }

  Tree<T> tree() const { return {points_.get(), nodes_.empty() ? nullptr : nodes_.data(), present_}; }

 private:
  // Points that share a key are sorted again within their own bounds, so a far outlier, which makes the curve's cells
  // huge, does no harm.
  void build(size_t node, int32_t begin, int32_t end, int depth) {
    if (end - begin <= kLeafSize) {
      nodes_[node] = {Bounds<T>::none().add(points_.get(), begin, end), uint32_t(begin), uint32_t(end - begin)};
      return;
    }
    if (keys_[begin] == keys_[end - 1]) sort(begin, end);
    const int32_t middle = depth < kMaxKeyDepth ? split(keys_.get(), begin, end) : begin + (end - begin) / 2;
    const size_t left = nodes_.size();
    nodes_.resize(left + 2);
    build(left, begin, middle, depth + 1);
    build(left + 1, middle, end, depth + 1);
    nodes_[node] = {nodes_[left].bounds, uint32_t(left), 0};
    nodes_[node].bounds.add(nodes_[left + 1].bounds);
  }

  void sort_fully(int32_t first, int32_t last) {
    if (!sort(first, last)) return;
    for (int32_t begin = first, end; begin + kLeafSize < last; begin = end) {
      end = begin + 1;
      if (keys_[begin] != keys_[begin + kLeafSize]) continue;
      while (end < last && keys_[end] == keys_[begin]) ++end;
      sort_fully(begin, end);
    }
  }

  // Along the curve through these points' own bounds. False if they are all in one place.
  bool sort(int32_t begin, int32_t end) {
    Point<T>* points = points_.get() + begin;
    uint32_t* keys = keys_.get() + begin;
    const int32_t count = end - begin;
    const Bounds<T> bounds = Bounds<T>::none().add(points, 0, count);
    if (bounds.half_side() < T(kLeastSide)) {
      std::fill_n(keys, count, 0);
      return false;
    }
    loops_.keys(points, count, bounds, keys);
    if (count < kFewPoints) {
      sort_by_top<6, 1>(points, keys, count);
    } else if (count < kManyPoints) {
      sort_by_top<9, 2>(points, keys, count);
    } else {
      sort_by_top<10, 3>(points, keys, count);
    }
    return true;
  }

  // A radix sort on the keys' top Digits * DigitBits bits, which are all that is left in `keys`.
  template <int DigitBits, int Digits>
  static void sort_by_top(Point<T>* points, uint32_t* keys, int32_t count) {
    constexpr uint32_t kValues = 1 << DigitBits;
    const auto entries = uninitialised<uint64_t>(2 * size_t(count));
    uint64_t* from = entries.get();
    uint64_t* to = from + count;
    uint32_t starts[Digits][kValues] = {};
    for (int32_t i = 0; i < count; ++i) {
      const uint32_t key = keys[i] >> (kKeyBits - Digits * DigitBits);
      from[i] = uint64_t(key) << 32 | uint32_t(i);
      for (int digit = 0; digit < Digits; ++digit) ++starts[digit][(key >> digit * DigitBits) % kValues];
    }
    for (int digit = 0; digit < Digits; ++digit) {
      uint32_t* next = starts[digit];
      std::exclusive_scan(next, next + kValues, next, 0u);
      for (int32_t i = 0; i < count; ++i) to[next[(from[i] >> (32 + digit * DigitBits)) % kValues]++] = from[i];
      std::swap(from, to);
    }
    const auto sorted = uninitialised<Point<T>>(count);
    for (int32_t i = 0; i < count; ++i) {
      sorted[i] = points[uint32_t(from[i])];
      keys[i] = uint32_t(from[i] >> 32);
    }
    std::copy_n(sorted.get(), count, points);
  }

  const Loops<T>& loops_;
  std::unique_ptr<Point<T>[]> points_;
  std::unique_ptr<uint32_t[]> keys_;
  std::vector<Node<T>> nodes_;
  int32_t present_ = 0;
};

template <class T>
void answer_batch(const KnnJob<T>& job, const Loops<T>& loops, int64_t batch, int threads) {
  Arranged<T> sides[] = {Arranged<T>(loops), Arranged<T>(loops)};
  parallel_for(job.searches_itself() ? 1 : 2, 1, threads, [&](size_t is_queries, size_t) {
    if (is_queries) {
      sides[1].load(job.queries, job.query_mask, batch, job.query_count);
    } else {
      sides[0].load(job.points, job.point_mask, batch, job.point_count);
    }
    if (job.indexed) sides[is_queries].arrange(!is_queries);
  });
  const Tree<T> tree = sides[0].tree();
  const Point<T>* queries = sides[!job.searches_itself()].tree().points;
  parallel_for(job.query_count, kQueriesPerTask, threads, [&](size_t begin, size_t end) {
    const auto slots = uninitialised<VectorSlot>(2 * size_t(job.k));
    loops.answer(job, batch, tree, queries + begin, int32_t(end - begin), slots.get());
  });
}

}  // namespace

template <class T>
void knn(const KnnJob<T>& job, int threads) {
  const Loops<T> loops = Loops<T>::chosen();
  const int64_t work = job.batches * (job.point_count + int64_t(job.query_count) * job.k);
  threads = int(std::min<int64_t>(threads, 1 + work / kPointsPerThread));
  const bool by_batch = job.batches >= threads;
  parallel_for(job.batches, 1, by_batch ? threads : 1,
               [&](size_t batch, size_t) { answer_batch(job, loops, batch, by_batch ? 1 : threads); });
}

template void knn(const KnnJob<float>&, int);
template void knn(const KnnJob<double>&, int);

}  // namespace sgpc::geometry
