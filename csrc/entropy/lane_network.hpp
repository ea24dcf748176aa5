// A small dense network that runs on a block of lanes at once, in integers.
//
// Inputs and activations are 0 to 127, weights are signed bytes, and biases and sums have 16 bits. Sums wrap modulo
// 2^16, so every vector target gives the same bits for any weights. An activation is its sum over 64, clamped.
#pragma once

#include <array>
#include <vector>

#include "entropy/lane_coder.hpp"
#include "entropy/networks.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kMostUnits = 256;  // Of a layer.
constexpr int kOutputBits = 10;  // An output is in units of 2^-10, from -32 to 32.

// All widths are multiples of 4. The model's tensors are NAME.0.weight, NAME.0.bias and so on.
struct NetworkShape {
  const char* name;
  const char* loss;  // The name of its loss in sgpc/training.
  int inputs;
  std::array<int, 3> hidden;  // The widths that training gives it, then zeros. A model may have others.
  int outputs;
};

class LaneNetwork {
 public:
  LaneNetwork(const NetworkShape& shape, const Networks& networks);

  // Sets inputs from number `first` on, in the vector that begins at `lane`. Each is clamped to -64..63.
  template <size_t kCount>
  SGPC_INLINE void set_inputs(int lane, const Ints (&inputs)[kCount], int first = 0) {
    static_assert(kCount % 4 == 0);
    SGPC_UNROLLED for (size_t i = 0; i < kCount; i += 4) {
      quad(first + i)[lane / kWidth] = pack_inputs(inputs[i], inputs[i + 1], inputs[i + 2], inputs[i + 3]);
    }
  }

  // The block's inputs `first` to `first` + 3, for a caller that packs its own: a byte each, the input plus 64.
  SGPC_INLINE Ints* quad(size_t first) { return &inputs_[first / 4 * kBlockVectors]; }

  // Computes the outputs of the block's first `lanes` lanes.
  void run(int lanes);

  SGPC_INLINE Ints output(int index, int lane) const {
    const Ints pair = outputs_[index / 2 * kBlockVectors + lane / kWidth];
    return index % 2 ? pair >> 16 : Ints(Uints(pair) << 16) >> 16;
  }

  // For an encoder that is asked for samples: keeps the active lanes' inputs, with what the loss needs to know.
  bool is_recording() const { return samples_ != nullptr; }
  void record(int lane, const Floats* targets, int target_count, Ints is_active);

 private:
  struct Layer {
    int quads = 0;  // Of inputs.
    int outputs = 0;
    std::vector<int32_t> weights;  // For each four outputs and each quad: the four outputs' four weights.
    std::vector<int32_t> biases;
  };

  static Layer read_layer(const Tensor& weights, const Tensor* biases, int inputs);

  NetworkShape shape_;
  Samples* samples_;
  std::vector<Layer> layers_;
  Array<Ints> inputs_, hidden_[2], outputs_;  // Each is [quad or pair][vector].
};

// An input that is about linear in `value` up to 1, and then grows by `kPerDoubling` as the value doubles: a power
// of 2.
template <int kPerDoubling = 8>
SGPC_INLINE Ints companded(Floats value) {
  const auto size = Ints(Uints(to_log(abs(value) + 1.f)) / ((1 << kLogBits) / kPerDoubling));
  return value < 0 ? -size : size;
}

}  // namespace SGPC_LANES
}  // namespace sgpc
