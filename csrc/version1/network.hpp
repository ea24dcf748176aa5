// Small dense networks in integers.
#pragma once

#include <cstring>
#include <initializer_list>
#include <vector>

#include "entropy/integers.hpp"
#include "models/model.hpp"
#include "util/error.hpp"

namespace sgpc::version1 {

// Fixed point: activations have 8 fractional bits and weights 10, so sums and biases have 18.
constexpr int kActivationBits = 8;
constexpr int kWeightBits = 10;
constexpr int kSumBits = kActivationBits + kWeightBits;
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

struct Network {
  std::vector<Layer> layers;
  int32_t adaptation = 0;  // The step with which a codec moves the last layer while it codes.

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

}  // namespace sgpc::version1
