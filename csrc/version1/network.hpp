// Small dense networks in integers. Sums wrap modulo 2^32, so every vector path gives the same bits for any weights.
#pragma once

#include <array>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <vector>

#include "entropy/integers.hpp"
#include "entropy/range_coder.hpp"
#include "models/model.hpp"

#if SGPC_X86_PATHS
#include <immintrin.h>
#endif

namespace sgpc::version1 {

// Fixed point: activations have 8 fractional bits and weights 10, so sums and biases have 18.
constexpr int kActivationBits = 8, kWeightBits = 10, kSumBits = kActivationBits + kWeightBits;
constexpr int32_t kLargestActivation = 8191;
constexpr int16_t kOne = 1 << kActivationBits;

class Layer {
 public:
  // `weights` is (outputs, inputs). Inputs are a multiple of 4 and outputs of 16.
  Layer(int inputs, int outputs, const int16_t* weights, const int32_t* biases)
      : inputs(inputs),
        outputs(outputs),
        biases(biases, biases + outputs),
        rows_(weights, weights + inputs * outputs),
        blocks_(inputs * outputs / 32) {
    for (int out = 0; out < outputs; ++out) {
      for (int in = 0; in < inputs; ++in) data()[position(out, in)] = weights[out * inputs + in];
    }
  }

  const int16_t* row(int out) const { return rows_.data() + out * inputs; }
  int16_t weight(int out, int in) const { return row(out)[in]; }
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

  std::vector<int16_t> rows_;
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

// From the tensors `name.0.weight`, `name.0.bias` and so on.
Network load_network(const Model& model, const std::string& name);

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
    SGPC_UNROLLED for (int i = 0; i < Count / 2; ++i) indices_[size_] = i, size_ += all_[i].values != 0;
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

  std::array<int16_t, Count> dense() const {
    std::array<int16_t, Count> values{};
    for (int i = 0; i < size_; ++i) {
      values[2 * pairs_[i].pair] |= int16_t(pairs_[i].values);
      values[2 * pairs_[i].pair + 1] |= int16_t(pairs_[i].values >> 16);
    }
    return values;
  }

 private:
  InputPair pairs_[Count];
  int size_ = 0;
};

// sums = biases + weights x.
template <int Out, class Inputs>
inline void multiply(PathTag<VectorPath::baseline>, const Layer& layer, const Inputs& x, int32_t* sums) {
  uint32_t total[Out];
  std::memcpy(total, layer.biases.data(), sizeof total);
  for (int i = 0; i < x.size(); ++i) {
    const int16_t a = int16_t(x[i].values), b = int16_t(x[i].values >> 16);
    const int16_t* pairs = layer.pairs() + 2 * Out * x[i].pair;
    for (int out = 0; out < Out; ++out) total[out] += uint32_t(pairs[2 * out] * a) + uint32_t(pairs[2 * out + 1] * b);
  }
  std::memcpy(sums, total, sizeof total);
}

#if SGPC_X86_PATHS
template <int Out, class Inputs>
SGPC_AVX2 inline void multiply(PathTag<VectorPath::avx2>, const Layer& layer, const Inputs& x, int32_t* sums) {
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

template <int Out, class Inputs>
SGPC_AVX512 inline void multiply(PathTag<VectorPath::avx512>, const Layer& layer, const Inputs& x, int32_t* sums) {
  // A narrow layer, whose inputs must be dense, takes several pairs at a time, so that eight independent sums hide the
  // latency.
  constexpr int kVectors = Out / 16, kWays = Out > 64 ? 1 : 8 / kVectors;
  __m512i total[kWays * kVectors];
  SGPC_UNROLLED for (int v = 0; v < kWays * kVectors; ++v) {
    total[v] = v < kVectors ? _mm512_loadu_si512(layer.biases.data() + 16 * v) : _mm512_setzero_si512();
  }
  const auto* weights = reinterpret_cast<const __m512i*>(layer.pairs());
  for (int i = 0; i < x.size(); i += kWays) {
    SGPC_UNROLLED for (int v = 0; v < kWays * kVectors; ++v) {
      const InputPair in = x[i + v / kVectors];
      total[v] =
          _mm512_dpwssd_epi32(total[v], _mm512_set1_epi32(in.values), weights[in.pair * kVectors + v % kVectors]);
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
  multiply<Out>(path, layer, std::conditional_t<(Out > 64), NonZeroInputs<In>, DenseInputs<In>>{x}, sums);
}

template <int In, int Out, class Path>
SGPC_INLINE void apply_rectified(Path path, const Layer& layer, const int16_t* x, int16_t* activations) {
  alignas(64) int32_t sums[Out];
  apply_linear<In, Out>(path, layer, x, sums);
  rectify<Out>(sums, activations);
}

template <int In, int Out, class Path>
SGPC_INLINE void apply_rectified(Path path, const Layer& layer, const SparseInputs<In>& x, int16_t* activations) {
  alignas(64) int32_t sums[Out];
  multiply<Out>(path, layer, x, sums);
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
