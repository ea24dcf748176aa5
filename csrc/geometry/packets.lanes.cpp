// Compiled with each target's instruction set. So it calls nothing that is not inlined: the linker could pick this
// file's copy of a shared function for a processor that cannot run it.
#include "geometry/packets.hpp"

#include <cstring>
#include <type_traits>

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace sgpc::geometry {
namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

template <class T>
struct VectorLanes {
  typedef T Real __attribute__((vector_size(kVectorBytes), may_alias));
  typedef std::conditional_t<sizeof(T) == 4, int32_t, int64_t> Index
      __attribute__((vector_size(kVectorBytes), may_alias));
  static constexpr int kWidth = kVectorBytes / sizeof(T);

  SGPC_INLINE static uint32_t below(Real a, Real b) {
#if defined(__AVX512F__)
    return sizeof(T) == 4 ? _mm512_cmp_ps_mask(__m512(a), __m512(b), _CMP_LT_OQ)
                          : _mm512_cmp_pd_mask(__m512d(a), __m512d(b), _CMP_LT_OQ);
#elif defined(__AVX2__)
    return sizeof(T) == 4 ? _mm256_movemask_ps(__m256(a < b)) : _mm256_movemask_pd(__m256d(a < b));
#elif defined(__SSE2__)
    return sizeof(T) == 4 ? _mm_movemask_ps(__m128(a < b)) : _mm_movemask_pd(__m128d(a < b));
#else
    const auto is_below = a < b;
    uint32_t bits = 0;
    for (int lane = 0; lane < kWidth; ++lane) bits |= is_below[lane] & 1 << lane;
    return bits;
#endif
  }
  SGPC_INLINE static int count(uint32_t bits) { return __builtin_popcount(bits); }
};

template <class T, class Lanes, int Size>
void answer_packet(const KnnJob<T>& job, int64_t batch, const Tree<T>& tree, const Point<T>* queries, int count,
                   VectorSlot* slots) {
  using Real = typename Lanes::Real;
  using Index = typename Lanes::Index;
  constexpr int kWidth = Lanes::kWidth;
  T x[kWidth], y[kWidth], z[kWidth];
  for (int lane = 0; lane < kWidth; ++lane) {
    const Point<T>& point = queries[lesser(lane, count - 1)];
    x[lane] = point.x;
    y[lane] = point.y;
    z[lane] = point.z;
  }
  Query<Lanes> query;
  std::memcpy(&query.x, x, sizeof x);
  std::memcpy(&query.y, y, sizeof y);
  std::memcpy(&query.z, z, sizeof z);

  Real own_distances[Size + 1];
  Index own_rows[Size + 1];
  Nearest<Lanes, Size> nearest{Size ? own_distances : reinterpret_cast<Real*>(slots),
                               Size ? own_rows : reinterpret_cast<Index*>(slots + job.k), job.k};
  const int k = Size ? Size : job.k;
  nearest.reset(k, query.template limit<T>());
  search(tree, query, nearest);

  const int64_t first = batch * job.query_count;
  for (int i = 0; i < k; ++i) {
    T distances[kWidth];
    std::conditional_t<sizeof(Index) == 4 * kWidth, int32_t, int64_t> rows[kWidth];
    const Real found = nearest.distances[i];
    const Index found_rows = nearest.rows[i];
    std::memcpy(distances, &found, sizeof distances);
    std::memcpy(rows, &found_rows, sizeof rows);
    if (!job.squared) {
      for (T& distance : distances) distance = sizeof(T) == 4 ? sqrtf(float(distance)) : T(sqrt(double(distance)));
    }
    for (int lane = 0; lane < count; ++lane) {
      const int64_t at = first + queries[lane].row;
      job.distances[at * k + i] = queries[lane].present() ? distances[lane] : absent_distance(job, at);
      job.indices[at * k + i] = rows[lane];
    }
  }
}

}  // namespace

template <Target kWhich, class T>
void Packets<kWhich, T>::keys(const Point<T>* points, int32_t count, const Bounds<T>& bounds, uint32_t* keys) {
  const Bounds<T> own_bounds = bounds;
  const T half_side = bounds.half_side();
  for (int32_t i = 0; i < count; ++i) keys[i] = hilbert_key<uint32_t, kKeyBits / 3>(points[i], own_bounds, half_side);
}

template <Target kWhich, class T>
void Packets<kWhich, T>::answer(const KnnJob<T>& job, int64_t batch, const Tree<T>& tree, const Point<T>* queries,
                                int32_t count, VectorSlot* slots) {
  using Lanes = VectorLanes<T>;
  const auto answer = job.k == 1    ? answer_packet<T, Lanes, 1>
                      : job.k == 16 ? answer_packet<T, Lanes, 16>
                                    : answer_packet<T, Lanes, 0>;
  for (int32_t i = 0; i < count; i += Lanes::kWidth) {
    answer(job, batch, tree, queries + i, lesser(Lanes::kWidth, count - i), slots);
  }
}

template struct Packets<kTarget, float>;
template struct Packets<kTarget, double>;

}  // namespace sgpc::geometry
