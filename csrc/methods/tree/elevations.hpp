// A spinning sensor sees only some elevations. Biases on the children's logits learn which, for cells small enough to
// tell them apart. For *.lanes.cpp files.
#pragma once

#include "methods/tree/inputs.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

class ElevationBiases {
 public:
  // Finds the bin of each child's slope.
  SGPC_INLINE void look(int lane, const Sight& sight, bool has_sensor) {
    const Ints unused = kUnused + lane + lane_numbers();
    if (!has_sensor) {
      for (LaneValues& bins : bins_) bins.set(lane, unused);
      return;
    }
    const Floats inverse = 1.f / sight.flat;
    const Floats slope = sight.z * inverse;
    const Floats lean = -0.25f * slope * inverse * inverse;
    const Ints table = min(to_log(sight.range * (1 / kNearestRange)) >> kLogBits, ints(kTables - 1));
    const Floats half_bins = from_log((table - kTables) * (1 << kLogBits)) * float(kFinestBins);
    SGPC_UNROLLED for (int child = 0; child < 8; ++child) {
      const Floats outward = (child & 1 ? sight.x : -sight.x) + (child & 2 ? sight.y : -sight.y);
      const Floats own = slope + (child & 4 ? 0.25f : -0.25f) * inverse + lean * outward;
      const Ints bin = table * kFinestBins + truncated((clamp(own, -0.99f, 0.99f) + 1.f) * half_bins);
      bins_[child].set(lane, table < 0 ? unused : bin);
    }
  }

  SGPC_INLINE Ints bias(int child, int lane) const {
    return gather(biases_.data(), bins_[child].vector(lane)) >> kExtraBits;
  }

  // An error is the child's bit less its probability, in units of 2^-16. They are used up.
  SGPC_INLINE void learn(int child, LaneValues& errors, int lanes) {
    LaneValues& bins = bins_[child];
    for (int lane = 0; lane < lanes; lane += kWidth) {
      errors.set(lane, (errors.vector(lane) + (1 << (kSlowness - 1))) >> kSlowness & (bins.vector(lane) < kUnused));
    }
    int32_t* biases = biases_.data();
    for (int lane = 0; lane < lanes; ++lane) biases[bins[lane]] += errors[lane];
  }

 private:
  // Each table is for twice the range of the one before, in cell widths, and has twice the bins.
  static constexpr float kNearestRange = 24;
  static constexpr int kTables = 4;
  static constexpr int kFinestBins = 1024;
  static constexpr int kUnused = kTables * kFinestBins;  // From here on, a bias for each lane that stays 0.
  static constexpr int kExtraBits = 2;                   // Of a bias, beyond a logit's.
  static constexpr int kSlowness = 8;                    // A bias moves by its error over 2 to this power.

  Array<int32_t> biases_ = Array<int32_t>(kUnused + kBlockLanes);
  LaneValues bins_[8];
};

}  // namespace SGPC_LANES
}  // namespace sgpc
