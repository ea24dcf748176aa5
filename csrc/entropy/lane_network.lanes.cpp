#include "entropy/lane_network.hpp"

#include "entropy/samples.hpp"

namespace sgpc {
inline namespace SGPC_LANES {
namespace {

constexpr int kMostLayers = 4;

// Vectors that share each weight. With four outputs each, their sums must fit the registers.
#if defined(__x86_64__) && SGPC_TARGET < 3
constexpr int kTileVectors = 2;
#else
constexpr int kTileVectors = 4;
#endif

SGPC_INLINE Ints activations(Shorts sums) {
  const Shorts floored = sums < 0 ? Shorts{} : sums;
  const Shorts scaled = floored >> 6;
  return Ints(scaled > 127 ? Shorts{} + 127 : scaled);
}

// The products that every processor of this target has.
struct TargetProducts {
  static SGPC_INLINE Ints dot(Ints sums, Ints inputs, int32_t weights) { return sgpc::dot(sums, inputs, weights); }
  static SGPC_INLINE Shorts total(Ints first, Ints second) { return sgpc::total(first, second); }
};

// One layer on `kVectors` vectors. The last gives pairs of sums, and the others quads of activations.
template <class Products, int kVectors, bool kIsLast, class Layer>
SGPC_INLINE void apply(const Layer& layer, const Ints* inputs, Ints* outputs) {
  const int32_t* weights = layer.weights.data();
  const int quads = layer.quads;
  for (int first = 0; first < layer.outputs; first += 4) {
    Ints sums[4][kVectors];
    SGPC_UNROLLED for (int out = 0; out < 4; ++out) {
      SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) sums[out][v] = ints(layer.biases[first + out]);
    }
    for (int quad = 0; quad < quads; ++quad, weights += 4) {
      SGPC_UNROLLED for (int out = 0; out < 4; ++out) {
        SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
          sums[out][v] = Products::dot(sums[out][v], inputs[quad * kBlockVectors + v], weights[out]);
        }
      }
    }
    SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
      if constexpr (kIsLast) {
        outputs[first / 2 * kBlockVectors + v] = Ints(Products::total(sums[0][v], sums[1][v]));
        outputs[(first / 2 + 1) * kBlockVectors + v] = Ints(Products::total(sums[2][v], sums[3][v]));
      } else {
        const Ints even = activations(Products::total(sums[0][v], sums[2][v]));
        const Ints odd = activations(Products::total(sums[1][v], sums[3][v]));
        outputs[first / 4 * kBlockVectors + v] = even | odd << 8;
      }
    }
  }
}

template <class Products, bool kIsLast, class Layer>
void apply_in_tiles(const Layer& layer, const Ints* inputs, Ints* outputs, int vectors) {
  int v = 0;
  for (; v + kTileVectors <= vectors; v += kTileVectors) {
    apply<Products, kTileVectors, kIsLast>(layer, inputs + v, outputs + v);
  }
  if constexpr (kTileVectors > 2) {
    for (; v + 2 <= vectors; v += 2) apply<Products, 2, kIsLast>(layer, inputs + v, outputs + v);
  }
  if (v < vectors) apply<Products, 1, kIsLast>(layer, inputs + v, outputs + v);
}

template <bool kIsLast, class Layer>
void apply_to_block(const Layer& layer, const Ints* inputs, Ints* outputs, int vectors) {
#if defined(__x86_64__) && SGPC_TARGET == 3
  if (VnniProducts::are_supported()) return apply_in_tiles<VnniProducts, kIsLast>(layer, inputs, outputs, vectors);
#endif
  apply_in_tiles<TargetProducts, kIsLast>(layer, inputs, outputs, vectors);
}

const Tensor* find_tensor(const Model* model, const std::string& name) {
  if (!model) return nullptr;
  const auto found = model->tensors.find(name);
  return found == model->tensors.end() ? nullptr : &found->second;
}

void expect_usable(bool condition) {
  if (!condition) throw Error(Fault::model, "a network of the model has the wrong shape; train it again");
}

}  // namespace

LaneNetwork::Layer LaneNetwork::read_layer(const Tensor& weights, const Tensor* biases, int inputs) {
  expect_usable(weights.type == NumberType::i8 && weights.shape.size() == 2 && weights.shape[1] == size_t(inputs));
  const size_t outputs = weights.shape[0];
  expect_usable(outputs > 0 && outputs % 4 == 0 && outputs <= kMostUnits && weights.bytes.size() == outputs * inputs);
  expect_usable(biases && biases->type == NumberType::i16 && biases->bytes.size() == 2 * outputs);

  Layer layer{inputs / 4, int(outputs), std::vector<int32_t>(outputs * inputs / 4), std::vector<int32_t>(outputs)};
  for (size_t out = 0; out < outputs; ++out) {
    for (int quad = 0; quad < layer.quads; ++quad) {
      int32_t* place = &layer.weights[(out / 4 * layer.quads + quad) * 4 + out % 4];
      std::memcpy(place, &weights.bytes[out * inputs + 4 * quad], 4);
    }
    std::memcpy(&layer.biases[out], &biases->bytes[2 * out], 2);
  }
  return layer;
}

LaneNetwork::LaneNetwork(const NetworkShape& shape, const Networks& networks)
    : shape_(shape),
      samples_(networks.samples),
      inputs_(shape.inputs / 4 * kBlockVectors),
      outputs_(shape.outputs / 2 * kBlockVectors) {
  int width = shape.inputs;
  for (int number = 0; number < kMostLayers; ++number) {
    const std::string prefix = shape.name + ("." + std::to_string(number));
    const Tensor* weights = find_tensor(networks.model, prefix + ".weight");
    if (!weights) break;
    layers_.push_back(read_layer(*weights, find_tensor(networks.model, prefix + ".bias"), width));
    width = layers_.back().outputs;
    Array<Ints>& hidden = hidden_[number % 2];
    hidden.resize(std::max<size_t>(hidden.size(), width / 4 * kBlockVectors));
  }
  // Without layers the outputs stay 0, which is where training starts from.
  expect_usable(layers_.empty() || width == shape.outputs);
}

void LaneNetwork::run(int lanes) {
  if (layers_.empty()) return;
  const int vectors = (lanes + kWidth - 1) / kWidth;
  const Ints* inputs = inputs_.data();
  for (size_t number = 0; number + 1 < layers_.size(); ++number) {
    apply_to_block<false>(layers_[number], inputs, hidden_[number % 2].data(), vectors);
    inputs = hidden_[number % 2].data();
  }
  apply_to_block<true>(layers_.back(), inputs, outputs_.data(), vectors);
}

void LaneNetwork::record(int lane, const Floats* targets, int target_count, Ints is_active) {
  Samples::Set& set = samples_->sets[shape_.name];
  if (set.widths.empty()) {
    set.loss = shape_.loss;
    set.target_count = target_count;
    for (const int width : {shape_.inputs, shape_.hidden[0], shape_.hidden[1], shape_.hidden[2], shape_.outputs}) {
      if (width) set.widths.push_back(width);
    }
  }
  for (int own = 0; own < kWidth; ++own) {
    if (!is_active[own] || !samples_->wants_next()) continue;
    for (int input = 0; input < shape_.inputs; ++input) {
      const int32_t bytes = quad(input)[lane / kWidth][own];
      set.inputs.push_back(static_cast<int8_t>((bytes >> input % 4 * 8 & 127) - 64));
    }
    for (int target = 0; target < target_count; ++target) set.targets.push_back(targets[target][own]);
  }
}

}  // namespace SGPC_LANES
}  // namespace sgpc
