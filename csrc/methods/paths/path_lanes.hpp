// One vector of lanes on its way through a step: the depth, the first axis across, the second, and then learning.
#pragma once

#include "methods/paths/across_model.hpp"
#include "methods/paths/projection.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

// All that is remembered of one beam. Where beams interleave, each point takes it over from the one it follows.
template <bool kRadial>
struct BeamState {
  Point point;
  Ints height;
  BeamFilter<kRadial> filter;
  HeightHistory heights;
  ResidualHistory residuals;
  Direction last_move;
  Direction line_advance;  // From the start of the line before that to its start, at one depth.
  Floats line_height;      // At its start, from the present one.
  Ints has_jumped;
  Direction line_start;  // The direction after the last jump, from the present one.
};

// What the lanes of a walk share.
struct WalkState {
  const PathWalk& job;
  Scales scales;
  Drifts drifts;
  NearbyTable nearby;
  LaneNetwork depth_network, across_network;
};

template <bool kLarge, class Projection>
class PathLanes {
 public:
  static constexpr bool kRadial = Projection::kRadial;
  static constexpr int kFirstAxis = BeamFilter<kRadial>::kFirstAxis;

  BeamState<kRadial> beam;
  DepthModel<kLarge> depth;
  AcrossModel<kLarge> across;
  DriftEvidence evidence;
  NearbyTable::Arrivals arrivals[NearbyTable::kDelay];

  // What the mixture is given for the next value. A decoder's `error` is not used.
  template <int kComponents>
  struct Request {
    Floats centres[kComponents];
    Floats unit;
    Ints error;
  };
  Request<DepthModel<kLarge>::kComponents> depth_request;
  Request<AcrossModel<kLarge>::kComponents> across_request;
  Ints is_active;

  void start(const WalkState& walk, int32_t cell) {
    for (int i = 0; i < 3; ++i) beam.point[i] = load(&walk.job.axes[i][cell]);
    beam.height = Projection::height_of(beam.point);
    lane_height_ = beam.height;
    beam.filter.start();
    beam.heights.quick = ints((walk.job.settings.depth_bits - 1) * (1 << kLogBits));
    depth.start(beam.heights.quick);
    across.start();
    noise_ = floats(kFirstNoise);
    timings_ = load(&walk.job.timings[cell]);
    store_contexts(walk, cell, Ints{}, Ints{}, ints(kFarthestGrade));
  }

  SGPC_NOINLINE void predict_depth(WalkState& walk, int32_t cell, int lane) {
    const PathWalk& job = walk.job;
    is_active = load(&job.raster.rows[cell]) >= 0;
    timings_ = load(&job.timings[cell]);
    const auto ticks = Floats(timings_ & timing::kTime);
    const Ints is_jump = has_flag(timings_, timing::kIsJump);
    forecast_.is_jump = is_jump;
    forecast_.ticks = is_jump ? Floats{} : within(ticks, kMostTicks);
    beam.filter.sweep(forecast_, walk.drifts);
    for (int i = 0; i < 3; ++i) given_[i] = load(&job.axes[i][cell]);

    Floats range{};
    if constexpr (kRadial) {
      // The noise of a direction depends on the range, so it is added once the depth is known.
      forecast_.lever = 0.5f * forecast_.ticks * forecast_.ticks;
      forecast_.point_noise = Floats{};
      beam.filter.predict(forecast_, per_noise(), walk.drifts);
      projection_.expect(beam.point, forecast_.moves, walk.scales);
      range = projection_.range;
    } else {
      // A line starts as far from the last as that did from the one before, and later or sooner along the sweep.
      for (int i = 1; i < 3 && job.has_lines; ++i) {
        line_move_[i] = within(beam.line_start[i] + beam.line_advance[i] + beam.filter.speed(i) * ticks, kFarthest);
        forecast_.sweeps[i] = predicts_line_start() ? line_move_[i] : forecast_.sweeps[i];
      }
      projection_.expect(beam.point, forecast_.sweeps, walk.scales);
    }
    nearby_.adjacent = relative(lane_height_);
    nearby_.adjacent_change = lane_change_;
    if constexpr (kLarge) find_nearby(walk);
    depth.predict(beam.heights, nearby_, timings_, forecast_.ticks, range, lane, walk.depth_network);
    for (int k = 0; k < depth.kComponents; ++k) {
      depth_request.centres[k] = projection_.to_depth(depth.centres[k]) + projection_.depth.rest;
    }
    depth_request.unit = projection_.to_depth(depth.unit());
    depth_request.error = projection_.mirrored(minus(projection_.pick(given_, 0), projection_.depth.whole));
  }

  SGPC_NOINLINE void predict_first(WalkState& walk, Ints depth_error, int lane) {
    values_[0] = plus(projection_.depth.whole, projection_.mirrored(depth_error));
    const Floats change = projection_.learn_depth(beam.point, values_[0]);
    Floats deviation;
    if constexpr (kRadial) {
      const Floats range_ratio = clamp(projection_.range_ratio, kLeastRangeRatio, kMostRangeRatio);
      forecast_.point_noise = 1.f / (range_ratio * range_ratio) + kDirectionNoise;
      forecast_.variance += forecast_.point_noise;
      deviation = sqrt(forecast_.variance * noise_) * range_ratio;
    } else {
      forecast_.lever = within(predicts_line_start() ? change - beam.line_height : change, kLongestLever);
      forecast_.point_noise = floats(1);
      beam.filter.predict(forecast_, per_noise(), walk.drifts);
      deviation = sqrt(forecast_.variance * noise_);
    }
    projection_.predict_across(beam.point, forecast_.moves);
    Direction unmoved, repeated, line_start, speed;
    for (int i = kFirstAxis; i < 3; ++i) {
      unmoved[i] = -forecast_.moves[i];
      repeated[i] = beam.last_move[i] - forecast_.moves[i];
      // After a jump, an oscillating mirror is on its way back.
      line_start[i] = beam.has_jumped ? -2.f * forecast_.sweeps[i] : beam.line_start[i] - forecast_.moves[i];
      speed[i] = beam.filter.speed(i);
    }
    for (int axis = 0; axis < 2; ++axis) {
      other_.unmoved[axis] = projection_.to_across(unmoved, axis);
      projection_.across[axis].count_from(other_.unmoved[axis]);
      other_.repeated[axis] = projection_.to_across(repeated, axis);
      other_.line_start[axis] = projection_.to_across(line_start, axis);
      other_.speed[axis] = projection_.to_across(speed, axis);
    }
    const Ints log_variance = to_log(forecast_.variance / forecast_.point_noise);
    across.prepare(deviation, log_variance, timings_, beam.has_jumped, forecast_.ticks, change,
                   companded(abs(change) / depth.unit()), kRadial, lane, walk.across_network);
    request_across<0>(walk, Floats{}, lane);
  }

  SGPC_NOINLINE void predict_second(WalkState& walk, Ints first_error, int lane) {
    learn_across(0, first_error);
    request_across<1>(walk, residuals_[0], lane);
  }

  SGPC_NOINLINE void learn(WalkState& walk, Ints second_error, int32_t cell, int step) {
    learn_across(1, second_error);
    Point point;
    projection_.put(values_, point);
    for (int i = 0; i < 3; ++i) store(&walk.job.axes[i][cell], point[i]);

    Direction moved, residuals;
    Projection::direction_change(beam.point, point, walk.scales, moved);
    for (int i = kFirstAxis; i < 3; ++i) residuals[i] = moved[i] - forecast_.moves[i];
    Ints is_jump = has_flag(timings_, timing::kIsJump);
    beam.has_jumped = is_jump | (beam.has_jumped & (forecast_.ticks == 0));
    if (!walk.job.has_lines) is_jump |= abs(residuals_[0]) + abs(residuals_[1]) > kJumpUnits * across.unit();
    const Floats surprise = beam.filter.correct(forecast_, residuals, per_noise(), walk.drifts, is_active, evidence);
    const Floats noise = min(noise_ + (surprise + kLeastNoise - noise_) * kNoiseRate, floats(kMostNoise));
    noise_ = forecast_.is_jump ? noise_ : noise;
    // Less noise than rounding alone makes is a sign that the offset drifts too freely.
    evidence.signs[0] += (noise_ < kRoundingNoise) & is_active;
    across.learn(beam.residuals, other_, residuals_);
    if (walk.job.has_lines && any(is_jump)) learn_line_start(moved, relative(Projection::height_of(point)));
    for (int i = kFirstAxis; i < 3; ++i) {
      beam.last_move[i] = moved[i];
      beam.line_start[i] = is_jump ? Floats{} : within(beam.line_start[i] - moved[i], kFarthest);
    }

    lane_height_ = Projection::height_of(point);
    lane_change_ = relative(lane_height_);
    beam.line_height = is_jump ? Floats{} : within(beam.line_height - lane_change_, kFarthest);
    depth.learn(beam.heights, nearby_, timings_, forecast_.ticks, lane_change_);
    std::copy_n(point, 3, beam.point);
    beam.height = lane_height_;
    if constexpr (kLarge) {
      link(walk, cell, step);
    } else {
      store_contexts(walk, cell, Ints{}, Ints{}, (timings_ & timing::kReturnBits) >> timing::kReturnShift);
    }
  }

 private:
  static constexpr float kMostTicks = 64;
  static constexpr float kLongestLever = 1 << 18;
  static constexpr float kDirectionNoise = 0.05f;  // Beside that of the lattice at the usual range.
  static constexpr float kLeastRangeRatio = 1.f / 64;
  static constexpr float kMostRangeRatio = 4096;
  static constexpr float kFirstNoise = 10;
  static constexpr float kRoundingNoise = 0.2f;
  static constexpr float kLeastNoise = 0.01f;
  static constexpr float kMostNoise = 1e12f;
  static constexpr float kNoiseRate = 0.1f;
  static constexpr float kOutlierNoise = 6;    // A squared residual over this many times the usual is partly a jump.
  static constexpr float kJumpUnits = 30;      // A residual this large begins a new line.
  static constexpr float kRiseWeight = 0.75f;  // Of a difference in height, in the distance to a link.
  static constexpr int kFarthestGrade = 3;

  SGPC_INLINE Floats per_noise() const { return (1 / kOutlierNoise) / noise_; }
  SGPC_INLINE Floats relative(Ints height) const {
    return within(to_floats(minus(height, beam.height)) * Projection::kStepsPerHeight, kFarthest);
  }

  // Whether this is a scan line's first point, and those have lately been foreseen from the lines before.
  SGPC_INLINE Ints predicts_line_start() const { return forecast_.is_jump & (line_gain_ > 0); }

  SGPC_INLINE void learn_line_start(const Direction& moved, Floats change) {
    Floats distance{};
    Floats residual{};
    for (int i = 1; i < 3; ++i) {
      const Floats level = moved[i] - beam.filter.slope(i) * (change - beam.line_height);
      distance += abs(moved[i]);
      residual += abs(level - line_move_[i]);
      const Floats advance = within(level - beam.line_start[i], kFarthest);
      beam.line_advance[i] = forecast_.is_jump ? advance : beam.line_advance[i];
    }
    follow<2>(line_gain_, log_error(distance) - log_error(residual), forecast_.is_jump);
  }

  template <int kAxis>
  SGPC_INLINE void request_across(WalkState& walk, Floats first_residual, int lane) {
    const Prediction& prediction = projection_.across[kAxis];
    across.template predict<kAxis>(beam.residuals, other_, first_residual, lane, walk.across_network);
    for (int k = 0; k < across.kComponents; ++k) {
      const Floats centre = across.centres[k] + prediction.rest;
      across_request.centres[k] = across.is_mirrored ? -centre : centre;
    }
    across_request.unit = across.unit();
    across_request.error = mirrored(minus(projection_.pick(given_, kAxis + 1), prediction.whole));
  }

  SGPC_INLINE Ints mirrored(Ints error) const { return across.is_mirrored ? minus(Ints{}, error) : error; }

  SGPC_INLINE void learn_across(int axis, Ints coded) {
    const Ints error = mirrored(coded);
    values_[axis + 1] = plus(projection_.across[axis].whole, error);
    residuals_[axis] = within(to_floats(error) - projection_.across[axis].rest, kFarthest);
  }

  SGPC_INLINE void find_nearby(const WalkState& walk) {
    walk.nearby.find(projection_.place, candidates_);
    Ints keys[Candidates::kCount], first, second;
    Floats lowest = floats(kFarthest);
    Floats highest = floats(-kFarthest);
    SGPC_UNROLLED for (int k = 0; k < Candidates::kCount; ++k) {
      const Ints distance = projection_.place.distance_to(candidates_.places[k]);
      const Ints is_near = distance < Candidates::kNear;
      const Floats height = relative(candidates_.heights[k]);
      keys[k] = distance << 2 | k;
      lowest = is_near ? min(lowest, height) : lowest;
      highest = is_near ? max(highest, height) : highest;
    }
    Candidates::rank(keys, first, second);
    nearby_.distance = first >> 2;
    nearby_.second_distance = second >> 2;
    const Ints has_any = nearby_.distance < Candidates::kNear;
    nearby_.nearest = has_any ? relative(Candidates::pick(candidates_.heights, first)) : Floats{};
    nearby_.second = nearby_.second_distance < Candidates::kNear
                         ? relative(Candidates::pick(candidates_.heights, second))
                         : nearby_.nearest;
    nearby_.lowest = has_any ? lowest : Floats{};
    nearby_.highest = has_any ? highest : Floats{};
  }

  // Ranks the candidates again, now that the point is known, and queues the point for the table.
  SGPC_INLINE void link(const WalkState& walk, int32_t cell, int step) {
    const Place place = Projection::place_of(beam.point, walk.scales);
    arrivals[step % NearbyTable::kDelay] = walk.nearby.prepare(place, beam.height, (cell + lane_numbers()) & is_active);
    if (walk.job.raster.up.empty()) return store_contexts(walk, cell, Ints{}, Ints{}, Ints{});
    Ints keys[Candidates::kCount], first, second;
    SGPC_UNROLLED for (int k = 0; k < Candidates::kCount; ++k) {
      const Floats rise = abs(relative(candidates_.heights[k])) * (walk.scales.per_place * kRiseWeight);
      keys[k] = (place.distance_to(candidates_.places[k]) + truncated(min(rise, floats(1 << 16)))) << 2 | k;
    }
    Candidates::rank(keys, first, second);
    const auto cell_of = [&](Ints key) {
      const Ints is_near = place.distance_to(Candidates::pick(candidates_.places, key)) < 2 * Candidates::kNear;
      return walk.nearby.cells(Candidates::pick(candidates_.slots, key)) & is_near;
    };
    const Ints half_cells = first >> (2 + kPlaceBits - 1);
    const Ints grade = -((half_cells > 0) + (half_cells > 1) + (half_cells > 3));
    store_contexts(walk, cell, cell_of(first), cell_of(second), grade);
  }

  // Stores what the point's fields are predicted from. `up` and `side` are cells, or 0 for none. `grade` is 0 to 3: how
  // far the nearest point is, or without a search, which return this is.
  SGPC_INLINE void store_contexts(const WalkState& walk, int32_t cell, Ints up, Ints side, Ints grade) const {
    const PathWalk& job = walk.job;
    store(&job.timings[cell], (timings_ & (timing::kIsLast | timing::kAfterLast)) | grade << 2);
    if constexpr (kRadial) store(&job.ranges[cell], -beam.height >> 2);
    if (job.raster.up.empty()) return;
    const Ints left = cell - job.raster.pitch + lane_numbers();
    // Where beams interleave, the point before on the same beam tells most.
    const Ints lag = timings_ >> timing::kLagShift & timing::kMostLag;
    side = lag > 1 ? up : side;
    up = lag > 1 ? left - (lag - 1) * job.raster.pitch : up;
    store(&job.raster.up[cell], up == 0 ? left : up);
    store(&job.raster.side[cell], side == 0 ? left : side);
  }

  // Of the lane, whatever the beam.
  Floats noise_;    // The mean squared residual at variance 1.
  Ints line_gain_;  // The log of how much nearer than the last point a line's start has been foreseen.
  Ints lane_height_;
  Floats lane_change_;

  // Of the point in hand.
  Ints timings_;
  Point given_, values_;
  Projection projection_;
  typename BeamFilter<kRadial>::Forecast forecast_;
  Candidates candidates_;
  NearbyHeights nearby_;
  Alternatives other_;
  Floats residuals_[2];
  Direction line_move_;  // To where the next scan line is expected to start.
};

}  // namespace SGPC_LANES
}  // namespace sgpc
