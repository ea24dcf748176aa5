// Small dense networks in integers. Sums wrap modulo 2^32, so every vector path gives the same bits for any weights.
#pragma once

#include <cstring>
#include <initializer_list>
#include <memory>
#include <vector>

#include "entropy/integers.hpp"
#include "entropy/range_coder.hpp"

#if SGPC_X86_PATHS
#include <immintrin.h>
#endif

namespace sgpc {

// Fixed point: activations have 8 fractional bits and weights 10, so sums and biases have 18.
constexpr int kActivationBits = 8, kWeightBits = 10, kSumBits = kActivationBits + kWeightBits;
constexpr int32_t kLargestActivation = 8191;
constexpr int16_t kOne = 1 << kActivationBits;

class Layer {
 public:
  // `weights` is (outputs, inputs). Inputs are a multiple of 4 and outputs of 16.
  Layer(int inputs, int outputs, const int16_t* weights, const int32_t* biases)
      : inputs(inputs), outputs(outputs), biases(biases, biases + outputs), blocks_(inputs * outputs / 32) {
    for (int out = 0; out < outputs; ++out) {
      for (int in = 0; in < inputs; ++in) data()[position(out, in)] = weights[out * inputs + in];
    }
  }

  int16_t weight(int out, int in) const { return pairs()[position(out, in)]; }
  // For each pair of inputs, each output's two weights.
  const int16_t* pairs() const { return reinterpret_cast<const int16_t*>(blocks_.data()); }

  int inputs, outputs;
  std::vector<int32_t> biases;

 private:
  struct alignas(64) Block {
    int16_t values[32];
  };
  int16_t* data() { return reinterpret_cast<int16_t*>(blocks_.data()); }
  int position(int out, int in) const { return (in / 2 * outputs + out) * 2 + in % 2; }

  std::vector<Block> blocks_;
};

// What a codec saw, for training: rows of `inputs` and of `targets`, whose meaning the codec gives.
struct Samples {
  size_t every = 1, seen = 0;
  std::vector<int16_t> inputs;
  std::vector<int32_t> targets;

  SGPC_NOINLINE void add(const int16_t* input, int input_count, const int32_t* target, int target_count) {
    if ((uint32_t(++seen) * 0x9E3779B1u >> 8) % every) return;
    inputs.insert(inputs.end(), input, input + input_count);
    targets.insert(targets.end(), target, target + target_count);
  }
};

struct Network {
  std::vector<Layer> layers;
  int32_t adaptation = 0;            // The step with which a codec moves the last layer while it codes.
  std::shared_ptr<Samples> samples;  // Filled by an encoder, if set.

  // `widths` runs from the inputs to the outputs.
  void expect_shape(std::initializer_list<int> widths) const {
    bool fits = widths.size() == layers.size() + 1;
    for (size_t i = 0; fits && i < layers.size(); ++i) {
      fits = layers[i].inputs == widths.begin()[i] && layers[i].outputs == widths.begin()[i + 1];
    }
    expect(fits, "its model has the wrong shape");
  }
};

// sums = start + weights x, over inputs [0, In) of `pairs`.
template <int In, int Out>
inline void multiply(PathTag<VectorPath::baseline>, const int16_t* pairs, const int16_t* x, const int32_t* start,
                     int32_t* sums) {
  uint32_t total[Out];
  std::memcpy(total, start, sizeof total);
  for (int in = 0; in < In; in += 2, pairs += 2 * Out) {
    const int16_t a = x[in], b = x[in + 1];
    for (int out = 0; out < Out; ++out) total[out] += uint32_t(pairs[2 * out] * a) + uint32_t(pairs[2 * out + 1] * b);
  }
  std::memcpy(sums, total, sizeof total);
}

#if SGPC_X86_PATHS
SGPC_INLINE int32_t pair_at(const int16_t* x) {
  int32_t pair;
  std::memcpy(&pair, x, sizeof pair);
  return pair;
}

template <int In, int Out>
SGPC_AVX2 inline void multiply(PathTag<VectorPath::avx2>, const int16_t* pairs, const int16_t* x, const int32_t* start,
                               int32_t* sums) {
  constexpr int kVectors = Out < 64 ? Out / 8 : 8;
  for (int first = 0; first < Out; first += 8 * kVectors) {
    __m256i total[kVectors];
    for (int v = 0; v < kVectors; ++v)
      total[v] = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(start + first) + v);
    for (int in = 0; in < In; in += 2) {
      const __m256i both = _mm256_set1_epi32(pair_at(x + in));
      const auto* weights = reinterpret_cast<const __m256i*>(pairs + in * Out + 2 * first);
      for (int v = 0; v < kVectors; ++v) total[v] = _mm256_add_epi32(total[v], _mm256_madd_epi16(both, weights[v]));
    }
    for (int v = 0; v < kVectors; ++v) _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums + first) + v, total[v]);
  }
}

template <int In, int Out>
SGPC_AVX512 inline void multiply(PathTag<VectorPath::avx512>, const int16_t* pairs, const int16_t* x,
                                 const int32_t* start, int32_t* sums) {
  // Several pairs of inputs at a time, so that eight independent sums hide the instruction's latency.
  constexpr int kVectors = Out / 16, kWays = std::min(std::max(8 / kVectors, 1), In % 16 ? 2 : 8);
  __m512i total[kWays * kVectors];
  SGPC_UNROLLED for (int v = 0; v < kWays * kVectors; ++v) {
    total[v] = v < kVectors ? _mm512_loadu_si512(start + 16 * v) : _mm512_setzero_si512();
  }
  const auto* weights = reinterpret_cast<const __m512i*>(pairs);
  SGPC_UNROLLED for (int in = 0; in < In; in += 2 * kWays, weights += kWays * kVectors) {
    SGPC_UNROLLED for (int v = 0; v < kWays * kVectors; ++v) {
      total[v] = _mm512_dpwssd_epi32(total[v], _mm512_set1_epi32(pair_at(x + in + v / kVectors * 2)), weights[v]);
    }
  }
  SGPC_UNROLLED for (int v = kWays * kVectors - 1; v >= kVectors; --v) {
    total[v % kVectors] = _mm512_add_epi32(total[v % kVectors], total[v]);
  }
  SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) _mm512_storeu_si512(sums + 16 * v, total[v]);
}
#endif

template <int Count>
SGPC_INLINE void rectify(const int32_t* sums, int16_t* activations) {
  SGPC_VECTOR_LOOP for (int i = 0; i < Count; ++i) {
    activations[i] = static_cast<int16_t>(clamped(sums[i] >> kWeightBits, 0, kLargestActivation));
  }
}

template <int In, int Out, class Path>
SGPC_INLINE void apply_linear(Path path, const Layer& layer, const int16_t* x, int32_t* sums) {
  multiply<In, Out>(path, layer.pairs(), x, layer.biases.data(), sums);
}

template <int In, int Out, class Path>
SGPC_INLINE void apply_rectified(Path path, const Layer& layer, const int16_t* x, int16_t* activations) {
  alignas(64) int32_t sums[Out];
  apply_linear<In, Out>(path, layer, x, sums);
  rectify<Out>(sums, activations);
}

}  // namespace sgpc
