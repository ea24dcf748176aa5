// An integer under a mixture of logistic distributions, which a network places around given centres. For
// *.lanes.cpp files.
#pragma once

#include "entropy/adaptive.hpp"
#include "entropy/logistic.hpp"
#include "version1/layers.hpp"
#include "version1/logarithms.hpp"

namespace sgpc::version1 {

constexpr int kMostComponents = 5;
constexpr int kMeasures = 32;  // Each gives two inputs.
constexpr int kMixtureInputs = 2 * kMeasures;
constexpr int kMixtureOutputs = 16;

// What is known before a value is coded. Centres, like the value, are relative to something near it.
struct MixtureContext {
  alignas(64) int32_t measures[kMeasures] = {};  // At most 2^26 in size. About 16 is the noise.
  int32_t centres[kMostComponents] = {};         // At most 2^25 in size.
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

template <int kComponents, int kHidden>
class Mixture {
 public:
  static constexpr int32_t kReach = 1 << 15;  // Values this far out, and beyond, share the two end symbols.

  explicit Mixture(const Network& network) : network_(checked(network)), last_(network.layers[2]) {
    for (int in = 0; in < kHidden; ++in) {
      for (int out = 0; out < kMixtureOutputs; ++out) fine_[in][out] = uint32_t(last_.weight(out, in)) << 16 | 1 << 15;
    }
  }

  SGPC_INLINE int64_t read(Decoder& coder, const MixtureContext& context) {
    alignas(64) int16_t inputs[kMixtureInputs], first[kHidden], second[kHidden];
    network_inputs(context.measures, inputs);
    apply_rectified<kMixtureInputs, kHidden>(network_.layers[0], inputs, first);
    apply_rectified<kHidden, kHidden>(network_.layers[1], first, second);
    alignas(64) int32_t sums[kMixtureOutputs];
    apply_linear<kHidden, kMixtureOutputs>(last_, second, sums);
    place(sums, context);

    Edge low;
    Edge high;
    const int32_t symbol = search(static_cast<int32_t>(coder.peek(kPrecision)), context, low, high);
    coder.narrow(low.mass, high.mass - low.mass, kPrecision);
    if (std::abs(symbol) == kReach) return plus(symbol, beyond_.code(coder, 0));
    if (network_.adaptation && --until_step_ == 0) adapt(second, low, high);
    return symbol;
  }

 private:
  static constexpr int kPrecision = 26;
  static constexpr int32_t kShared = (1 << kPrecision) - 2 * kReach - 1;  // What is left when each symbol has 1.
  static constexpr int32_t kUnit = 1 << kLogitBits;
  static constexpr int kStepEvery = 5;  // Values. Odd, since some sensors alternate.

  static const Network& checked(const Network& network) {
    network.expect_shape({kMixtureInputs, kHidden, kHidden, kMixtureOutputs});
    return network;
  }

  // The distribution just below a symbol.
  struct Edge {
    int32_t mass = 0;
    int32_t logits[kComponents] = {};
    int32_t shares[kComponents] = {};
  };

  // Outputs are, for each component: its weight's logit, its log scale, and its shift in scales.
  SGPC_INLINE void place(const int32_t* sums, const MixtureContext& context) {
    const auto output = [&](int index) { return sums[index] >> (kSumBits - kLogitBits); };
    int32_t most = INT32_MIN;
    for (int k = 0; k < kComponents; ++k) most = std::max(most, output(k) * 8 + k);
    heaviest_ = most & 7;
    alignas(64) int32_t powers[kMixtureOutputs];
    SGPC_VECTOR_LOOP for (int i = 0; i < kMixtureOutputs; ++i) {
      const int32_t scale = clamped(output(i) + context.log_scale + 5 * kUnit, 0, 19 * kUnit);
      powers[i] = decay(i < kComponents ? std::min((most >> 3) - output(i), 20 * kUnit) : scale);
    }
    int32_t total = 0;
    for (int k = 0; k < kComponents; ++k) {
      weights_[k] = powers[k] >> 10;
      total += weights_[k];
      sharpness_[k] = powers[kComponents + k];
      shifts_[k] = within(output(2 * kComponents + k), 16 * kUnit);
    }
    const int64_t share = (int64_t{kShared} << 20) / total;
    for (int32_t& weight : weights_) weight = static_cast<int32_t>(weight * share >> 20);
  }

  SGPC_INLINE Edge edge(int32_t symbol, const MixtureContext& context) const {
    Edge edge;
    int64_t mass = 0;
    for (int k = 0; k < kComponents; ++k) {
      const int64_t distance = int64_t{2 * (symbol - context.centres[k]) - 1} * sharpness_[k] >> 14;
      edge.logits[k] = static_cast<int32_t>(within<int64_t>(distance - shifts_[k], kLargestLogit));
      edge.shares[k] = logistic(edge.logits[k]);
      mass += int64_t{weights_[k]} * edge.shares[k];
    }
    edge.mass = symbol <= -kReach ? 0 : symbol > kReach ? 1 << kPrecision : int32_t(mass >> 26) + symbol + kReach;
    return edge;
  }

  // The symbol whose edges hold `position`. Floats only choose where to look: by secants on the mass's logit, which
  // is a straight line under one component.
  SGPC_INLINE int32_t search(int32_t position, const MixtureContext& context, Edge& low, Edge& high) const {
    const auto logit = [](int32_t mass) { return log_128(mass) - log_128((1 << kPrecision) - mass); };
    const int32_t wanted = logit(position);
    float slope = float(1 << 18) / float(sharpness_[heaviest_]);  // Symbols for 1/128 of a logit.
    const auto moved = [&](int32_t by) { return static_cast<int32_t>(nearest(within(slope * float(by), 1e5f))); };
    int32_t below = -kReach - 1;
    int32_t above = kReach + 2;
    int32_t last_probe = 0;
    int32_t last_logit = 0;
    int32_t probe = context.centres[heaviest_] + moved((shifts_[heaviest_] >> 5) + wanted) + (wanted < 0);
    for (int round = 0; above - below > 1; ++round) {
      probe = round < 8 ? clamped(probe, below + 1, above - 1) : (below + above) >> 1;
      const Edge found = edge(probe, context);
      if (found.mass <= position) {
        below = probe;
        low = found;
      } else {
        above = probe;
        high = found;
      }
      const int32_t reached = logit(found.mass);
      if (round) slope = float(std::abs(probe - last_probe)) / (float(std::abs(reached - last_logit)) + 0.5f);
      last_probe = probe;
      last_logit = reached;
      probe += moved(wanted - reached);
    }
    return below;
  }

  // One step down the gradient of the code length, on the last layer.
  SGPC_INLINE void adapt(const int16_t* hidden, const Edge& low, const Edge& high) {
    until_step_ = kStepEvery;
    const auto slope = [](int64_t share) { return share * ((1 << 26) - share) >> 26; };
    const int64_t inverse = (int64_t{1} << 36) / (high.mass - low.mass + 64);
    alignas(64) int32_t steps[kMixtureOutputs] = {};
    for (int k = 0; k < kComponents; ++k) {
      // `part(x)` is weight * x / probability, for x in units of 2^-26, in logit units.
      const int64_t factor = weights_[k] * inverse >> 24;
      const auto part = [&](int64_t x) { return static_cast<int32_t>(within<int64_t>(x * factor >> 26, 4 * kUnit)); };
      const int64_t low_slope = slope(low.shares[k]);
      const int64_t high_slope = slope(high.shares[k]);
      steps[k] = part(high.shares[k] - low.shares[k]) - (weights_[k] >> 14);
      steps[kComponents + k] = part(
          (low_slope * (low.logits[k] + shifts_[k]) - high_slope * (high.logits[k] + shifts_[k])) >> (kLogitBits + 1));
      steps[2 * kComponents + k] = part(4 * (low_slope - high_slope));
    }
    SGPC_VECTOR_LOOP for (int32_t& step : steps) step = (step * network_.adaptation + 512) >> 10;
    auto* weights = const_cast<int16_t*>(last_.pairs());
    for (int in = 0; in < kHidden; in += 2) {
      const uint32_t first = hidden[in];
      const uint32_t second = hidden[in + 1];
      alignas(64) uint32_t pairs[kMixtureOutputs];
      SGPC_VECTOR_LOOP for (int out = 0; out < kMixtureOutputs; ++out) {
        fine_[in][out] += uint32_t(steps[out]) * first;
        fine_[in + 1][out] += uint32_t(steps[out]) * second;
        pairs[out] = fine_[in][out] >> 16 | (fine_[in + 1][out] & 0xFFFF0000);
      }
      std::memcpy(weights + in * kMixtureOutputs, pairs, sizeof pairs);
    }
  }

  const Network& network_;
  Layer last_;                                           // A copy, since it adapts.
  alignas(64) uint32_t fine_[kHidden][kMixtureOutputs];  // Its weights with 16 more bits.
  int32_t weights_[kComponents], sharpness_[kComponents], shifts_[kComponents];
  int heaviest_ = 0, until_step_ = 1;
  IntegerModel<> beyond_;
};

}  // namespace sgpc::version1
