// A point's depth, from the heights before it on its beam and of the points nearby.
//
// A height is the first axis if beams come from afar, and else minus the range, so that higher is always nearer to the
// sensor. Here heights are in steps, and are taken from that of the point before.
#pragma once

#include "methods/paths/beam_filter.hpp"
#include "methods/paths/walk.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

SGPC_INLINE Ints has_cue(Ints cues, int32_t bit) { return (cues & bit) != 0; }

// What is remembered of one beam's heights.
struct HeightTrail {
  Floats before[3];    // Of the three points before the last.
  Floats behind;       // Of the point before the last edge.
  Floats ground;       // Follows the lowest of the last returns.
  Floats canopy;       // Of the last point that was a first return and not a last one.
  Floats level, pace;  // Follow the surface through the noise. The pace is for one tick.
  Ints quick;          // The log of the last few errors.
};

// The heights of other points. Each is 0 if there is none.
struct Surround {
  Floats nearest, second, lowest, highest;
  Ints distance, second_distance;  // From the expected place, in the table's unit.
  Floats adjacent;                 // Of the row before, if that is another beam's.
  Floats adjacent_change;          // From the point before it on its own beam.
};

template <bool kLarge>
class DepthModel {
 public:
  static constexpr int kComponents = kLarge ? 5 : 3;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"depths", "mixture", 36, {48, 24}, 16}
                                                : NetworkShape{"depths_small", "mixture", 20, {24}, 12};

  Floats centres[kComponents];

  void start(Ints log_unit) {
    record_.start(log_unit);
    rough_ = log_unit;
  }

  SGPC_INLINE Floats unit() const { return record_.unit(); }

  // `range` is the point before's, or 0 if beams come from afar.
  SGPC_INLINE void predict(const HeightTrail& trail, const Surround& around, Ints cues, Floats ticks, Floats range,
                           int lane, LaneNetwork& network) {
    const auto measure = [&](Floats height) { return record_.measure(height); };
    const Ints is_last = has_cue(cues, cue::kIsLast);
    const Floats layer = is_last ? trail.ground : trail.canopy;
    trend_ = trail.level + trail.pace * ticks;
    record_.predictions[0] = Floats{};
    record_.predictions[1] = trend_;
    record_.predictions[2] = -trail.before[0];
    const Ints common[] = {
        measure(trail.before[0]),
        measure(trail.before[1]),
        measure(trail.before[2]),
        measure(trail.behind),
        measure(trail.ground),
        measure(trail.canopy),
        measure(trend_),
        measure(around.adjacent),
        measure(around.adjacent_change),
        log_input(record_.log_unit) - 16,
        record_.excess(record_.errors[0]),
        record_.excess(record_.errors[1]),
        record_.excess(record_.errors[2]),
        record_.excess(trail.quick),
        record_.excess(rough_) >> 1,
        flag(is_last),
        flag(has_cue(cues, cue::kAfterLast)),
        has_cue(cues, cue::kIsJump) ? ints(48) : companded(abs(ticks) * 2.f),
        flag(ticks == 0),
        (log_input(log_error(range)) >> 1) - 24,
    };
    network.set_inputs(lane, common);
    if constexpr (kLarge) {
      // Points across an edge say nothing about the slope here.
      const Floats mean = (around.nearest + around.second) * 0.5f;
      const Floats edge = kEdge * unit();
      const Floats fitted = regression_.predict(trend_, abs(mean) < edge ? mean : Floats{});
      record_.predictions[3] = fitted;
      const Ints more[] = {
          measure(fitted),
          measure(around.nearest),
          measure(around.second),
          measure(around.lowest),
          measure(around.highest),
          measure(around.nearest - around.second),
          measure(around.nearest - layer),
          measure(nearest_miss_),
          measure(around.nearest + nearest_miss_),
          min(around.distance, ints(255)) / 4 - 16,
          min(around.second_distance, ints(255)) / 4 - 16,
          record_.excess(record_.errors[3]),
          record_.excess(nearest_error_) >> 1,
          record_.excess(record_.last),
          record_.excess(record_.quick),
          measure(trail.before[1] - 2.f * trail.before[0]),  // The bend of the last three.
      };
      network.set_inputs(lane, more, std::size(common));
      const Ints is_single = (cues & (cue::kIsLast | cue::kAfterLast)) == (cue::kIsLast | cue::kAfterLast);
      centres[0] = fitted;
      centres[1] = Floats{};
      centres[2] = is_single ? trail.behind : layer;
      centres[3] = around.nearest;
      centres[4] = is_last ? around.lowest : around.highest;
    } else {
      centres[0] = trend_;
      centres[1] = Floats{};
      centres[2] = is_last & has_cue(cues, cue::kAfterLast) ? trail.behind : layer;
    }
  }

  // Moves the trail on to the new point, which is `change` above the one before.
  SGPC_INLINE void learn(HeightTrail& trail, const Surround& around, Ints cues, Floats ticks, Floats change) {
    const Ints all = ints(-1);
    const Ints is_last = has_cue(cues, cue::kIsLast);
    const Floats surprise = change - trend_;
    const Ints is_edge = abs(surprise) > kEdge * unit();
    if constexpr (kLarge) {
      regression_.learn(change, unit(), all);
      nearest_miss_ = change - around.nearest;
      follow<4>(nearest_error_, log_error(nearest_miss_), all);
    }
    // Returns from foliage would drown the noise of surfaces, so each has its own measure.
    const Ints is_surface = is_last & has_cue(cues, cue::kAfterLast);
    follow<4>(rough_, log_error(change), ~is_surface);
    record_.learn(change, is_surface);
    follow<2>(trail.quick, log_error(min(abs(surprise), abs(change))), all);

    const auto from_here = [&](Floats height) { return within(height - change, kFarthest); };
    trail.before[2] = from_here(trail.before[1]);
    trail.before[1] = from_here(trail.before[0]);
    trail.before[0] = -change;
    trail.behind = is_edge ? -change : from_here(trail.behind);
    const Floats ground = from_here(trail.ground);
    trail.ground = is_last ? min(ground * kGroundMemory - kTiny, Floats{}) : ground;
    trail.canopy = ~is_last & has_cue(cues, cue::kAfterLast) ? Floats{} : from_here(trail.canopy);
    const Floats faster = surprise * kPaceGain * ticks / max(ticks * ticks, floats(1));
    trail.pace = is_edge ? Floats{} : within(trail.pace + faster + kTiny, kFarthest);
    trail.level = is_edge ? Floats{} : surprise * (kLevelGain - 1);
  }

 private:
  static constexpr int kPredictions = kLarge ? 4 : 3;
  static constexpr float kEdge = 8;  // Usual errors. A change beyond this is the edge of an object.
  static constexpr float kGroundMemory = 0.875f;
  static constexpr float kLevelGain = 0.625f;
  static constexpr float kPaceGain = 0.1875f;

  TrackRecord<kPredictions> record_;
  Regression regression_;
  Floats trend_;
  Floats nearest_miss_;  // The last point's height over that of its nearest.
  Ints nearest_error_;
  Ints rough_;  // The log of the usual change to or from a return that is not the last.
};

}  // namespace SGPC_LANES
}  // namespace sgpc
