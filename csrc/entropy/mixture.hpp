// An integer under a mixture of logistic distributions, which a network places around given centres.
#pragma once

#include "entropy/adaptive.hpp"
#include "entropy/logistic.hpp"
#include "entropy/network.hpp"

namespace sgpc {

constexpr int kComponents = 5;
constexpr int kMeasures = 32;  // Each gives two inputs.
constexpr int kMixtureInputs = 2 * kMeasures, kMixtureWidth = 64, kMixtureOutputs = 16;

// What is known before a value is coded. Centres, like the value, are relative to something near it.
struct Evidence {
  alignas(64) int32_t measures[kMeasures] = {};  // At most 2^26 in size. About 16 is the noise.
  int32_t centres[kComponents] = {};             // At most 2^25 in size.
  int32_t log_scale = 0;                         // Added to the network's, in logit units.
};

// Each measure twice: on a log scale, and linear with a ceiling.
SGPC_INLINE void network_inputs(const int32_t* measures, int16_t* inputs) {
  SGPC_VECTOR_LOOP for (int i = 0; i < kMeasures; ++i) {
    const int32_t size = (log_128(std::abs(measures[i]) + 15) - 512) >> 1;
    inputs[i] = static_cast<int16_t>(measures[i] < 0 ? -size : size);
    inputs[kMeasures + i] = static_cast<int16_t>(4 * within(measures[i], 128));
  }
}

inline constexpr std::array<int32_t, 17> kOctave = [] {
  std::array<int32_t, 17> table{};
  for (int i = 0; i <= 16; ++i) table[i] = static_cast<int32_t>((1 << 30) * power_of_two(-i));
  return table;
}();

// 2^(30 - logit), for logits from 0 to 30.
SGPC_INLINE int32_t decay(int32_t logit) {
  const int32_t high = kOctave[logit >> 8 & 15], low = kOctave[(logit >> 8 & 15) + 1];
  return (high - ((high - low) >> 8) * (logit & 255)) >> (logit >> kLogitBits);
}

class MixtureCoder {
 public:
  static constexpr int32_t kReach = 1 << 15;  // Values this far out, and beyond, share the two end symbols.

  explicit MixtureCoder(const Network& network) : network_(network) {
    network.expect_shape({kMixtureInputs, kMixtureWidth, kMixtureWidth, kMixtureOutputs});
    for (int in = 0; in < kMixtureWidth; ++in) {
      for (int out = 0; out < kMixtureOutputs; ++out) {
        last_[in][out] = uint32_t(network.layers[2].weight(out, in)) << kFineBits;
      }
    }
  }

  template <class Path, class Coder>
  SGPC_INLINE int64_t code(Path path, Coder& coder, int64_t value, const Evidence& evidence) {
    alignas(64) int16_t inputs[kMixtureInputs], first[kMixtureWidth], second[kMixtureWidth];
    network_inputs(evidence.measures, inputs);
    apply_rectified<kMixtureInputs, kMixtureWidth>(path, network_.layers[0], inputs, first);
    apply_rectified<kMixtureWidth, kMixtureWidth>(path, network_.layers[1], first, second);
    place(second, evidence);

    auto symbol = static_cast<int32_t>(within<int64_t>(value, kReach));
    Edge low, high;
    if constexpr (Coder::kEncoding) {
      low = edge(symbol), high = edge(symbol + 1);
      if (network_.samples) record(inputs, evidence, symbol);
    } else {
      symbol = search(static_cast<int32_t>(coder.peek(kPrecision)), low, high);
    }
    coder.narrow(low.mass, high.mass - low.mass, kPrecision);
    if (std::abs(symbol) == kReach) return plus(symbol, beyond_.code(coder, minus(value, symbol)));
    if (network_.adaptation) adapt(second, low, high);
    return symbol;
  }

 private:
  static constexpr int kPrecision = 26, kFineBits = 14;
  static constexpr int32_t kShared = (1 << kPrecision) - 2 * kReach - 1;  // What is left when each symbol has 1.
  static constexpr int32_t kUnit = 1 << kLogitBits;

  // The distribution just below a symbol.
  struct Edge {
    int32_t mass = 0;
    int32_t logits[kComponents] = {}, shares[kComponents] = {};
  };

  // Outputs are, for each component: its weight's logit, its log scale, and its shift in scales.
  SGPC_INLINE void place(const int16_t* hidden, const Evidence& evidence) {
    alignas(64) uint32_t sums[kMixtureOutputs];
    std::memcpy(sums, network_.layers[2].biases.data(), sizeof sums);
    for (int in = 0; in < kMixtureWidth; ++in) {
      const uint32_t activation = hidden[in];
      SGPC_VECTOR_LOOP for (int out = 0; out < kMixtureOutputs; ++out) {
        sums[out] += uint32_t(int32_t(last_[in][out]) >> kFineBits) * activation;
      }
    }
    const auto output = [&](int index) { return int32_t(sums[index]) >> (kSumBits - kLogitBits); };
    heaviest_ = 0;
    for (int k = 1; k < kComponents; ++k) heaviest_ = output(k) > output(heaviest_) ? k : heaviest_;
    int32_t total = 0;
    for (int k = 0; k < kComponents; ++k) {
      total += weights_[k] = decay(std::min(output(heaviest_) - output(k), 20 * kUnit)) >> 10;
      log_scales_[k] = clamped(output(kComponents + k) + evidence.log_scale, -5 * kUnit, 14 * kUnit);
      sharpness_[k] = decay(log_scales_[k] + 5 * kUnit);
      shifts_[k] = within(output(2 * kComponents + k), 16 * kUnit);
      centres_[k] = evidence.centres[k];
    }
    const int64_t share = (int64_t{kShared} << 20) / total;
    for (int32_t& weight : weights_) weight = static_cast<int32_t>(weight * share >> 20);
  }

  SGPC_INLINE Edge edge(int32_t symbol) const {
    Edge edge;
    int64_t mass = 0;
    for (int k = 0; k < kComponents; ++k) {
      const int64_t distance = int64_t{2 * (symbol - centres_[k]) - 1} * sharpness_[k] >> 14;
      edge.logits[k] = static_cast<int32_t>(within<int64_t>(distance - shifts_[k], kLargestLogit));
      edge.shares[k] = logistic(edge.logits[k]);
      mass += int64_t{weights_[k]} * edge.shares[k];
    }
    edge.mass = symbol <= -kReach ? 0 : symbol > kReach ? 1 << kPrecision : int32_t(mass >> 26) + symbol + kReach;
    return edge;
  }

  // The symbol whose edges hold `position`: gallop away from the likeliest one, then bisect.
  SGPC_INLINE int32_t search(int32_t position, Edge& low, Edge& high) const {
    const int32_t scale = (1 << 29) / sharpness_[heaviest_];  // In sixteenths.
    int32_t below = -kReach - 1, above = kReach + 2, stride = 1 + (scale >> 4);
    int32_t probe = centres_[heaviest_] + static_cast<int32_t>(int64_t{shifts_[heaviest_]} * scale >> 16);
    probe = within(probe + (position > kShared / 2), kReach);
    while (above - below > 1) {
      const Edge found = edge(probe);
      if (found.mass <= position) {
        below = probe, low = found, probe += stride;
      } else {
        above = probe, high = found, probe -= stride;
      }
      stride = std::min(2 * stride, kReach);
      if (probe <= below || probe >= above) probe = (below + above) >> 1;
    }
    return below;
  }

  // One step down the gradient of the code length, on the last layer.
  SGPC_INLINE void adapt(const int16_t* hidden, const Edge& low, const Edge& high) {
    const auto slope = [](int64_t share) { return share * ((1 << 26) - share) >> 26; };
    const int64_t inverse = (int64_t{1} << 36) / (high.mass - low.mass + 64);
    alignas(64) int32_t steps[kMixtureOutputs] = {};
    for (int k = 0; k < kComponents; ++k) {
      // `part(x)` is weight * x / probability, for x in units of 2^-26, in logit units.
      const int64_t factor = weights_[k] * inverse >> 24;
      const auto part = [&](int64_t x) { return static_cast<int32_t>(within<int64_t>(x * factor >> 26, 4 * kUnit)); };
      const int64_t low_slope = slope(low.shares[k]), high_slope = slope(high.shares[k]);
      steps[k] = part(high.shares[k] - low.shares[k]) - (weights_[k] >> 14);
      steps[kComponents + k] = part(
          (low_slope * (low.logits[k] + shifts_[k]) - high_slope * (high.logits[k] + shifts_[k])) >> (kLogitBits + 1));
      steps[2 * kComponents + k] = part(4 * (low_slope - high_slope));
    }
    SGPC_VECTOR_LOOP for (int32_t& step : steps) step = (step * network_.adaptation + 2048) >> 12;
    for (int in = 0; in < kMixtureWidth; ++in) {
      const uint32_t activation = hidden[in];
      SGPC_VECTOR_LOOP for (int out = 0; out < kMixtureOutputs; ++out) last_[in][out] +=
          uint32_t(steps[out]) * activation;
    }
  }

  // Targets: the centres relative to the value, and the log scale.
  void record(const int16_t* inputs, const Evidence& evidence, int32_t symbol) const {
    int32_t targets[kComponents + 1];
    for (int k = 0; k < kComponents; ++k) targets[k] = symbol - evidence.centres[k];
    targets[kComponents] = evidence.log_scale;
    if (std::abs(symbol) < kReach) network_.samples->add(inputs, kMixtureInputs, targets, kComponents + 1);
  }

  const Network& network_;
  alignas(64) uint32_t last_[kMixtureWidth][kMixtureOutputs];  // The last layer, with kFineBits more bits.
  int32_t weights_[kComponents], log_scales_[kComponents], sharpness_[kComponents], shifts_[kComponents];
  int32_t centres_[kComponents];
  int heaviest_ = 0;
  IntegerModel<> beyond_;
};

}  // namespace sgpc
