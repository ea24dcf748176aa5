// The two coordinates across a beam, once the depth says where along the beam a point lies. The filter gives the aim,
// and this model how far to trust it. Everything is in steps, from the aim.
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

// What is remembered of one beam's misses.
struct MissTrail {
  Floats last[2], before[2];
};

template <bool kLarge>
class AcrossModel {
 public:
  static constexpr int kComponents = kLarge ? 4 : 3;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"across", "mixture", 28, {32, 16}, 12}
                                                : NetworkShape{"across_small", "mixture", 16, {16}, 12};

  Floats centres[kComponents];
  Ints is_turned;  // The network sees the axis reversed, and so must the mixture.

  void start() {
    apart_ = floats(1);
    jump_error_ = ints(kFirstJumpBits << kLogBits);
  }

  SGPC_INLINE Floats unit() const { return from_log(log_unit_); }

  // Once a point. `deviation` is what the filter expects of a miss, and `log_variance` how much of it is its own doubt.
  SGPC_INLINE void prepare(Floats deviation, Ints log_variance, Ints cues, Ints has_jumped, Floats ticks,
                           Floats depth_change, Ints depth_surprise, bool is_radial, int lane, LaneNetwork& network) {
    is_jump_ = has_cue(cues, cue::kIsJump);
    is_near_jump_ = is_jump_ | has_jumped;
    log_unit_ = is_jump_ ? jump_error_ : to_log(clamp(deviation, kLeastUnit, kFarthest));
    per_unit_ = 1.f / unit();
    const Ints shared[] = {
        log_input(log_unit_) - 8,
        log_input(log_variance) >> 1,
        is_jump_     ? ints(48)
        : has_jumped ? ints(-24)
                     : companded(abs(ticks) * 2.f),
        companded<4>(abs(depth_change)) - 16,
    };
    network.set_inputs(lane, shared);
    if constexpr (kLarge) {
      const Ints more[] = {flag(has_cue(cues, cue::kIsLast)), flag(ticks == 0), depth_surprise,
                           ints(is_radial ? 24 : 0)};
      network.set_inputs(lane, more, kMoreShared);
    }
  }

  // `first_miss` is that of axis 0, when axis 1 is predicted.
  template <int kAxis>
  SGPC_INLINE void predict(const MissTrail& trail, const Alternatives& other, Floats first_miss, int lane,
                           LaneNetwork& network) {
    // Each axis is turned so that the beam sweeps up along it. Which way a survey was flown then makes no difference.
    is_turned = other.speed[kAxis] < 0;
    const Floats scale = is_turned ? -per_unit_ : per_unit_;
    const Floats first_scale = other.speed[0] < 0 ? -per_unit_ : per_unit_;
    const auto measure = [&](Floats steps) { return companded(steps * scale); };
    const auto measure_first = [&](Floats steps) { return companded(steps * first_scale); };
    const auto size = [&](Floats steps) { return companded(abs(steps) * per_unit_); };
    const auto excess = [](Ints log) { return log >> (kLogBits - 4); };
    Floats leaned{};
    Floats mistimed{};
    if constexpr (kAxis == 1) {
      // A miss along the sweep is one of timing, and shows in both axes.
      const Floats first = other.speed[0];
      const Floats second = other.speed[1];
      mistimed = within(first_miss * (first * second / (first * first + 0.01f * second * second + 0.01f)), kFarthest);
      leaned = lean_ = within(first_miss * within(together_ / apart_, kMostLean), kFarthest);
    }
    const Ints common[] = {
        ints(24 * kAxis),
        measure_first(first_miss),
        measure(leaned),
        measure(mistimed),
        measure(other.unmoved[kAxis]),
        measure(other.repeated[kAxis]),
        measure(trail.last[kAxis]),
        measure(trail.before[kAxis]),
        excess(quick_[kAxis]),
        excess(slow_[kAxis]),
        excess(still_[kAxis]) >> 1,
        kAxis ? measure_first(first_miss - other.unmoved[0]) : size(trail.last[1]),
    };
    network.set_inputs(lane, common, 4);
    centres[0] = leaned;
    centres[1] = is_near_jump_ && !kLarge ? other.line_start[kAxis] : mistimed;
    centres[2] = other.unmoved[kAxis];
    if constexpr (kLarge) {
      const Ints more[] = {
          measure(other.line_start[kAxis]) & is_near_jump_,
          kAxis ? min(size(first_miss - other.line_start[0]), ints(24)) : size(trail.before[1]),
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

  SGPC_INLINE void learn(MissTrail& trail, const Alternatives& other, const Floats (&misses)[2]) {
    const Floats off = abs(misses[1] - lean_);
    const auto size = [&](Floats miss) { return to_log(abs(miss) * per_unit_ + kLeastSize); };
    for (int axis = 0; axis < 2; ++axis) {
      const Ints own = size(axis ? off : misses[0]);
      follow<2>(quick_[axis], own, ~is_jump_);
      follow<5>(slow_[axis], own, ~is_jump_);
      follow<4>(still_[axis], size(misses[axis] - other.unmoved[axis]), ~is_jump_);
      trail.before[axis] = trail.last[axis];
      trail.last[axis] = lane_last_[axis] = misses[axis];
      if constexpr (kLarge)
        drift_[axis] +=
            (clamp(misses[axis] * per_unit_, -3.f, 3.f) * (is_jump_ ? Floats{} : unit()) - drift_[axis]) * 0.125f +
            kTiny;
    }
    // A regression of the second miss on the first, which gives little weight to what surprises it.
    const Floats spread = unit() * 0.5f + off + 0.1f * abs(misses[0]);
    const Floats weighted = misses[0] / (spread * spread);
    together_ = together_ * kLeanMemory + (weighted * misses[1] + kTiny);
    apart_ = apart_ * kLeanMemory + (weighted * misses[0] + 0.02f);

    const Floats unfiltered = abs(misses[0] - other.unmoved[0]) + abs(misses[1] - other.unmoved[1]);
    const Floats filtered = abs(misses[0]) + abs(misses[1]);
    follow<2>(jump_error_, log_error(0.5f * min(filtered, unfiltered)), is_jump_);
  }

 private:
  static constexpr int kMoreShared = 16;  // Where the large network's own inputs begin.
  static constexpr float kLeastUnit = 1.f / 8;
  static constexpr float kLeastSize = 1.f / 8;  // Of a miss, in units, so that one of 0 has a log too.
  static constexpr int kFirstJumpBits = 7;
  static constexpr float kMostLean = 16;
  static constexpr float kLeanMemory = 0.97f;

  Ints log_unit_, is_jump_, is_near_jump_;
  Ints jump_error_;  // The log of how far off the best guess has been at jumps.
  Floats per_unit_, lean_;
  Ints quick_[2], slow_[2];  // The logs of recent misses, in units.
  Ints still_[2];            // The same if the beam were taken to stand still.
  Floats drift_[2];          // The mean of recent misses.
  Floats lane_last_[2];      // The misses of the row before, which may be another beam's.
  Floats together_, apart_;
};

}  // namespace SGPC_LANES
}  // namespace sgpc
