// The two coordinates across a beam, once the depth says where along the beam a point lies. The filter predicts them,
// and this model says how far to trust it. Everything is in steps, from the filter's prediction.
#pragma once

#include "methods/paths/depth_model.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

// Other places where the point may be, along each of the two axes.
struct Alternatives {
  Floats unmoved[2];     // If the beam stood still.
  Floats repeated[2];    // If it moved as it last did.
  Floats line_start[2];  // If it went back to where it landed after its last jump.
  Floats speed[2];       // Not a place: how far it moves in a tick.
};

// What is remembered of one beam's residuals: its points less the filter's predictions.
struct ResidualHistory {
  Floats last[2], before[2];
};

template <bool kLarge>
class AcrossModel {
 public:
  static constexpr int kComponents = kLarge ? 4 : 3;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"across", "mixture", 28, {32, 16}, 12}
                                                : NetworkShape{"across_small", "mixture", 16, {16}, 12};

  Floats centres[kComponents];
  Ints is_mirrored;  // The network sees the axis reversed, and so must the mixture.

  void start() {
    variance_ = floats(1);
    jump_error_ = ints(kFirstJumpBits << kLogBits);
  }

  SGPC_INLINE Floats unit() const { return from_log(log_unit_); }

  // Once a point. `deviation` is what the filter expects of a residual, and `log_variance` how much of it is its own
  // doubt.
  SGPC_INLINE void prepare(Floats deviation, Ints log_variance, Ints timings, Ints has_jumped, Floats ticks,
                           Floats depth_change, Ints depth_surprise, bool is_radial, int lane, LaneNetwork& network) {
    is_jump_ = has_flag(timings, timing::kIsJump);
    is_near_jump_ = is_jump_ | has_jumped;
    log_unit_ = is_jump_ ? jump_error_ : to_log(clamp(deviation, kLeastUnit, kFarthest));
    per_unit_ = 1.f / unit();
    const Ints elapsed = is_jump_ ? ints(48) : has_jumped ? ints(-24) : companded(abs(ticks) * 2.f);
    const Ints shared[] = {
        log_input(log_unit_) - 8,
        log_input(log_variance) >> 1,
        elapsed,
        companded<4>(abs(depth_change)) - 16,
    };
    network.set_inputs(lane, shared);
    if constexpr (kLarge) {
      const Ints more[] = {flag(has_flag(timings, timing::kIsLast)), flag(ticks == 0), depth_surprise,
                           ints(is_radial ? 24 : 0)};
      network.set_inputs(lane, more, kMoreShared);
    }
  }

  // `first_residual` is that of axis 0, when axis 1 is predicted.
  template <int kAxis>
  SGPC_INLINE void predict(const ResidualHistory& history, const Alternatives& other, Floats first_residual, int lane,
                           LaneNetwork& network) {
    // Each axis is mirrored so that the beam sweeps up along it. Which way a survey was flown then makes no difference.
    is_mirrored = other.speed[kAxis] < 0;
    const Floats scale = is_mirrored ? -per_unit_ : per_unit_;
    const Floats first_scale = other.speed[0] < 0 ? -per_unit_ : per_unit_;
    const auto measure = [&](Floats steps) { return companded(steps * scale); };
    const auto measure_first = [&](Floats steps) { return companded(steps * first_scale); };
    const auto size = [&](Floats steps) { return companded(abs(steps) * per_unit_); };
    const auto excess = [](Ints log) { return log >> (kLogBits - 4); };
    // Two predictions of the second residual from the first.
    Floats regressed{};
    Floats mistimed{};
    if constexpr (kAxis == 1) {
      // A residual along the sweep is an error in time, and shows in both axes.
      const Floats first = other.speed[0];
      const Floats second = other.speed[1];
      mistimed =
          within(first_residual * (first * second / (first * first + 0.01f * second * second + 0.01f)), kFarthest);
      regressed = within(first_residual * within(covariance_ / variance_, kMostSlope), kFarthest);
      regressed_ = regressed;
    }
    const Ints common[] = {
        ints(24 * kAxis),
        measure_first(first_residual),
        measure(regressed),
        measure(mistimed),
        measure(other.unmoved[kAxis]),
        measure(other.repeated[kAxis]),
        measure(history.last[kAxis]),
        measure(history.before[kAxis]),
        excess(quick_[kAxis]),
        excess(slow_[kAxis]),
        excess(still_[kAxis]) >> 1,
        kAxis ? measure_first(first_residual - other.unmoved[0]) : size(history.last[1]),
    };
    network.set_inputs(lane, common, 4);
    centres[0] = regressed;
    centres[1] = is_near_jump_ && !kLarge ? other.line_start[kAxis] : mistimed;
    centres[2] = other.unmoved[kAxis];
    if constexpr (kLarge) {
      const Ints more[] = {
          measure(other.line_start[kAxis]) & is_near_jump_,
          kAxis ? min(size(first_residual - other.line_start[0]), ints(24)) : size(history.before[1]),
          measure(other.speed[kAxis]),
          size(other.speed[1 - kAxis]),
          measure(drift_[kAxis]),
          measure(lane_last_[kAxis]),
          excess(quick_[1 - kAxis]),
          excess(slow_[1 - kAxis]),
      };
      network.set_inputs(lane, more, kMoreShared + 4);
      centres[3] = other.line_start[kAxis];
    }
  }

  SGPC_INLINE void learn(ResidualHistory& history, const Alternatives& other, const Floats (&residuals)[2]) {
    const Floats off = abs(residuals[1] - regressed_);
    const auto size = [&](Floats residual) { return to_log(abs(residual) * per_unit_ + kLeastSize); };
    for (int axis = 0; axis < 2; ++axis) {
      const Ints own = size(axis ? off : residuals[0]);
      follow<2>(quick_[axis], own, ~is_jump_);
      follow<5>(slow_[axis], own, ~is_jump_);
      follow<4>(still_[axis], size(residuals[axis] - other.unmoved[axis]), ~is_jump_);
      history.before[axis] = history.last[axis];
      history.last[axis] = residuals[axis];
      lane_last_[axis] = residuals[axis];
      if constexpr (kLarge) {
        const Floats limited = within(residuals[axis] * per_unit_, kMostDriftUnits) * (is_jump_ ? Floats{} : unit());
        drift_[axis] += (limited - drift_[axis]) * kDriftRate + kTiny;
      }
    }
    // A regression of the second residual on the first, which gives little weight to what surprises it.
    const Floats spread = unit() * 0.5f + off + 0.1f * abs(residuals[0]);
    const Floats weighted = residuals[0] / (spread * spread);
    covariance_ = covariance_ * kRegressionMemory + (weighted * residuals[1] + kTiny);
    variance_ = variance_ * kRegressionMemory + (weighted * residuals[0] + kLeastVariance);

    const Floats unfiltered = abs(residuals[0] - other.unmoved[0]) + abs(residuals[1] - other.unmoved[1]);
    const Floats filtered = abs(residuals[0]) + abs(residuals[1]);
    follow<2>(jump_error_, log_error(0.5f * min(filtered, unfiltered)), is_jump_);
  }

 private:
  static constexpr int kMoreShared = 16;  // Where the large network's own inputs begin.
  static constexpr float kLeastUnit = 1.f / 8;
  static constexpr float kLeastSize = 1.f / 8;  // Of a residual, in units, so that one of 0 has a log too.
  static constexpr int kFirstJumpBits = 7;
  static constexpr float kMostSlope = 16;
  static constexpr float kRegressionMemory = 0.97f;
  static constexpr float kLeastVariance = 0.02f;  // Added at each point, so that a slope is 0 until there is evidence.
  static constexpr float kMostDriftUnits = 3;     // A larger residual counts as this.
  static constexpr float kDriftRate = 0.125f;

  Ints log_unit_, is_jump_, is_near_jump_;
  Ints jump_error_;  // The log of how far off the better prediction has been at jumps.
  Floats per_unit_, regressed_;
  Ints quick_[2], slow_[2];       // The logs of recent residuals, in units.
  Ints still_[2];                 // The same if the beam were taken to stand still.
  Floats drift_[2];               // The mean of recent residuals.
  Floats lane_last_[2];           // The residuals of the row before, which may be another beam's.
  Floats covariance_, variance_;  // The sums of the regression.
};

}  // namespace SGPC_LANES
}  // namespace sgpc
