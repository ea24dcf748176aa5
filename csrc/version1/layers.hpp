// A network's layers at work, for *.lanes.cpp files. Sums wrap modulo 2^32, so every vector target gives the same bits
// for any weights.
#pragma once

#include <type_traits>

#include "util/target.hpp"
#include "version1/network.hpp"

#if defined(__x86_64__) && SGPC_TARGET >= 2
#include <immintrin.h>
#endif

namespace sgpc::version1 {

// Two neighbouring inputs that are not both zero: `pair` is half the first one's index.
struct InputPair {
  int32_t pair, values;
};

// All of an array's inputs. SparseInputs has the same methods.
template <int Count>
struct DenseInputs {
  const int16_t* values;

  static constexpr int size() { return Count / 2; }
  SGPC_INLINE InputPair operator[](int index) const {
    InputPair pair{index, 0};
    std::memcpy(&pair.values, values + 2 * index, sizeof pair.values);
    return pair;
  }
};

// Those of an array's pairs that are not zero. After a rectifier most are, and a wide layer does not fit the cache.
template <int Count>
class NonZeroInputs {
 public:
  SGPC_INLINE explicit NonZeroInputs(const int16_t* values) : all_{values} {
    SGPC_UNROLLED for (int i = 0; i < Count / 2; ++i) {
      indices_[size_] = i;
      size_ += all_[i].values != 0;
    }
  }
  int size() const { return size_; }
  SGPC_INLINE InputPair operator[](int index) const { return all_[indices_[index]]; }

 private:
  DenseInputs<Count> all_;
  int32_t indices_[Count / 2], size_ = 0;
};

// The inputs that were set, out of `Count`, each at most once.
template <int Count>
class SparseInputs {
 public:
  SGPC_INLINE void set(int input, int32_t value) {
    pairs_[size_++] = {input >> 1, int32_t(uint32_t(uint16_t(value)) << (16 * (input & 1)))};
  }
  void clear() { size_ = 0; }
  int size() const { return size_; }
  SGPC_INLINE InputPair operator[](int index) const { return pairs_[index]; }

 private:
  InputPair pairs_[Count];
  int size_ = 0;
};

// sums = biases + weights x.
#if defined(__x86_64__) && SGPC_TARGET == 3
template <int Out, class Inputs>
SGPC_INLINE void multiply(const Layer& layer, const Inputs& x, int32_t* sums) {
  // A narrow layer, whose inputs must be dense, takes several pairs at a time, so that eight independent sums hide the
  // latency.
  constexpr int kVectors = Out / 16;
  constexpr int kPairsAtOnce = Out > 64 ? 1 : 8 / kVectors;
  __m512i total[kPairsAtOnce * kVectors];
  SGPC_UNROLLED for (int v = 0; v < kPairsAtOnce * kVectors; ++v) {
    total[v] = v < kVectors ? _mm512_loadu_si512(layer.biases.data() + 16 * v) : _mm512_setzero_si512();
  }
  const auto* weights = reinterpret_cast<const __m512i*>(layer.pairs());
  for (int i = 0; i < x.size(); i += kPairsAtOnce) {
    SGPC_UNROLLED for (int v = 0; v < kPairsAtOnce * kVectors; ++v) {
      const InputPair in = x[i + v / kVectors];
      const __m512i pair_weights = weights[in.pair * kVectors + v % kVectors];
      total[v] = _mm512_add_epi32(total[v], _mm512_madd_epi16(_mm512_set1_epi32(in.values), pair_weights));
    }
  }
  SGPC_UNROLLED for (int v = kPairsAtOnce * kVectors - 1; v >= kVectors; --v) {
    total[v % kVectors] = _mm512_add_epi32(total[v % kVectors], total[v]);
  }
  SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) _mm512_storeu_si512(sums + 16 * v, total[v]);
}
#elif defined(__x86_64__) && SGPC_TARGET == 2
template <int Out, class Inputs>
SGPC_INLINE void multiply(const Layer& layer, const Inputs& x, int32_t* sums) {
  constexpr int kVectors = Out % 64 ? Out / 8 : 8;
  for (int first = 0; first < Out; first += 8 * kVectors) {
    const auto* biases = reinterpret_cast<const __m256i*>(layer.biases.data() + first);
    __m256i total[kVectors];
    SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) total[v] = _mm256_loadu_si256(biases + v);
    for (int i = 0; i < x.size(); ++i) {
      const __m256i both = _mm256_set1_epi32(x[i].values);
      const auto* weights = reinterpret_cast<const __m256i*>(layer.pairs() + 2 * (Out * x[i].pair + first));
      SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
        total[v] = _mm256_add_epi32(total[v], _mm256_madd_epi16(both, weights[v]));
      }
    }
    SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums + first) + v, total[v]);
    }
  }
}
#else
template <int Out, class Inputs>
SGPC_INLINE void multiply(const Layer& layer, const Inputs& x, int32_t* sums) {
  uint32_t total[Out];
  std::memcpy(total, layer.biases.data(), sizeof total);
  for (int i = 0; i < x.size(); ++i) {
    const int16_t a = int16_t(x[i].values);
    const int16_t b = int16_t(x[i].values >> 16);
    const int16_t* pairs = layer.pairs() + 2 * Out * x[i].pair;
    for (int out = 0; out < Out; ++out) total[out] += uint32_t(pairs[2 * out] * a) + uint32_t(pairs[2 * out + 1] * b);
  }
  std::memcpy(sums, total, sizeof total);
}
#endif

template <int Count>
SGPC_INLINE void rectify(const int32_t* sums, int16_t* activations) {
  SGPC_VECTOR_LOOP for (int i = 0; i < Count; ++i) {
    activations[i] = static_cast<int16_t>(clamped(sums[i] >> kWeightBits, 0, kLargestActivation));
  }
}

template <int In, int Out>
SGPC_INLINE void apply_linear(const Layer& layer, const int16_t* x, int32_t* sums) {
  multiply<Out>(layer, std::conditional_t<(Out > 64), NonZeroInputs<In>, DenseInputs<In>>{x}, sums);
}

template <int In, int Out>
SGPC_INLINE void apply_rectified(const Layer& layer, const int16_t* x, int16_t* activations) {
  alignas(64) int32_t sums[Out];
  apply_linear<In, Out>(layer, x, sums);
  rectify<Out>(sums, activations);
}

template <int In, int Out>
SGPC_INLINE void apply_rectified(const Layer& layer, const SparseInputs<In>& x, int16_t* activations) {
  alignas(64) int32_t sums[Out];
  multiply<Out>(layer, x, sums);
  rectify<Out>(sums, activations);
}

// One output alone.
template <int In>
SGPC_INLINE int32_t apply_one(const Layer& layer, int out, const int16_t* x) {
  const int16_t* weights = layer.row(out);
  uint32_t sum = layer.biases[out];
  SGPC_VECTOR_LOOP for (int in = 0; in < In; ++in) sum += uint32_t(weights[in] * x[in]);
  return int32_t(sum);
}

}  // namespace sgpc::version1
