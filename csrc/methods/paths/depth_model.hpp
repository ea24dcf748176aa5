// A point's depth, from the heights before it on its beam and of the points nearby.
//
// A height is the first axis if beams come from afar, and else minus the range, so that higher is always nearer to the
// sensor. Here heights are in steps, and are taken from that of the point before.
#pragma once

#include "methods/paths/beam_filter.hpp"
#include "methods/paths/walk.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

SGPC_INLINE Ints has_flag(Ints timings, int32_t bit) { return (timings & bit) != 0; }

SGPC_INLINE Ints is_single_return(Ints timings) {
  constexpr int32_t kBoth = timing::kIsLast | timing::kAfterLast;
  return (timings & kBoth) == kBoth;
}

// What is remembered of one beam's heights.
struct HeightHistory {
  Floats before[3];    // Of the three points before the last.
  Floats behind;       // Of the point before the last edge.
  Floats ground;       // Follows the lowest of the last returns.
  Floats canopy;       // Of the last point that was a first return and not a last one.
  Floats level, pace;  // Follow the surface through the noise. The pace is for one tick.
  Ints quick;          // The log of the usual size of the last few errors.
};

// The heights of other points, which the depth is predicted from. Each is 0 if there is none.
struct NearbyHeights {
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
  SGPC_INLINE void predict(const HeightHistory& history, const NearbyHeights& nearby, Ints timings, Floats ticks,
                           Floats range, int lane, LaneNetwork& network) {
    const auto measure = [&](Floats height) { return record_.measure(height); };
    const Ints is_last = has_flag(timings, timing::kIsLast);
    const Floats layer = is_last ? history.ground : history.canopy;
    const Floats other_surface = is_single_return(timings) ? history.behind : layer;
    trend_ = history.level + history.pace * ticks;
    record_.predictions[0] = Floats{};
    record_.predictions[1] = trend_;
    record_.predictions[2] = -history.before[0];
    const Ints common[] = {
        measure(history.before[0]),
        measure(history.before[1]),
        measure(history.before[2]),
        measure(history.behind),
        measure(history.ground),
        measure(history.canopy),
        measure(trend_),
        measure(nearby.adjacent),
        measure(nearby.adjacent_change),
        log_input(record_.log_unit) - 16,
        record_.excess(record_.errors[0]),
        record_.excess(record_.errors[1]),
        record_.excess(record_.errors[2]),
        record_.excess(history.quick),
        record_.excess(rough_) >> 1,
        flag(is_last),
        flag(has_flag(timings, timing::kAfterLast)),
        has_flag(timings, timing::kIsJump) ? ints(48) : companded(abs(ticks) * 2.f),
        flag(ticks == 0),
        (log_input(log_error(range)) >> 1) - 24,
    };
    network.set_inputs(lane, common);
    if constexpr (kLarge) {
      // Points across an edge say nothing about the slope here.
      const Floats mean = (nearby.nearest + nearby.second) * 0.5f;
      const Floats edge = kEdge * unit();
      const Floats fitted = regression_.predict(trend_, abs(mean) < edge ? mean : Floats{});
      record_.predictions[3] = fitted;
      const Ints more[] = {
          measure(fitted),
          measure(nearby.nearest),
          measure(nearby.second),
          measure(nearby.lowest),
          measure(nearby.highest),
          measure(nearby.nearest - nearby.second),
          measure(nearby.nearest - layer),
          measure(nearest_residual_),
          measure(nearby.nearest + nearest_residual_),
          min(nearby.distance, ints(255)) / 4 - 16,
          min(nearby.second_distance, ints(255)) / 4 - 16,
          record_.excess(record_.errors[3]),
          record_.excess(nearest_error_) >> 1,
          record_.excess(record_.last),
          record_.excess(record_.quick),
          measure(history.before[1] - 2.f * history.before[0]),  // The bend of the last three.
      };
      network.set_inputs(lane, more, std::size(common));
      centres[0] = fitted;
      centres[1] = Floats{};
      centres[2] = other_surface;
      centres[3] = nearby.nearest;
      centres[4] = is_last ? nearby.lowest : nearby.highest;
    } else {
      centres[0] = trend_;
      centres[1] = Floats{};
      centres[2] = other_surface;
    }
  }

  // Moves the history on to the new point, which is `change` above the one before.
  SGPC_INLINE void learn(HeightHistory& history, const NearbyHeights& nearby, Ints timings, Floats ticks,
                         Floats change) {
    const Ints all = ints(-1);
    const Ints is_last = has_flag(timings, timing::kIsLast);
    const Floats surprise = change - trend_;
    const Ints is_edge = abs(surprise) > kEdge * unit();
    if constexpr (kLarge) {
      regression_.learn(change, unit(), all);
      nearest_residual_ = change - nearby.nearest;
      follow<4>(nearest_error_, log_error(nearest_residual_), all);
    }
    // Returns from foliage would drown the noise of surfaces, so each has its own measure.
    const Ints is_surface = is_single_return(timings);
    follow<4>(rough_, log_error(change), ~is_surface);
    record_.learn(change, is_surface);
    follow<2>(history.quick, log_error(min(abs(surprise), abs(change))), all);

    const auto from_here = [&](Floats height) { return within(height - change, kFarthest); };
    history.before[2] = from_here(history.before[1]);
    history.before[1] = from_here(history.before[0]);
    history.before[0] = -change;
    history.behind = is_edge ? -change : from_here(history.behind);
    const Floats ground = from_here(history.ground);
    history.ground = is_last ? min(ground * kGroundMemory - kTiny, Floats{}) : ground;
    history.canopy = ~is_last & has_flag(timings, timing::kAfterLast) ? Floats{} : from_here(history.canopy);
    const Floats faster = surprise * kPaceGain * ticks / max(ticks * ticks, floats(1));
    history.pace = is_edge ? Floats{} : within(history.pace + faster + kTiny, kFarthest);
    history.level = is_edge ? Floats{} : surprise * (kLevelGain - 1);
  }

 private:
  static constexpr int kPredictions = kLarge ? 4 : 3;
  static constexpr float kEdge = 8;  // Usual errors. A change beyond this is the edge of an object.
  static constexpr float kGroundMemory = 0.875f;
  static constexpr float kLevelGain = 0.625f;
  static constexpr float kPaceGain = 0.1875f;

  ErrorHistory<kPredictions> record_;
  Regression regression_;
  Floats trend_;
  Floats nearest_residual_;  // The last point's height over that of its nearest.
  Ints nearest_error_;
  Ints rough_;  // The log of the usual change to or from a return that is not the last.
};

}  // namespace SGPC_LANES
}  // namespace sgpc
