// How a beam's state becomes predictions of coordinates, for beams from afar and for beams from the origin.
//
// The filter follows a beam's direction. For a beam from afar, that is a point's two axes across. A point's coordinates
// are coded as three values, the depth first, and each as its difference from a whole number that is predicted.
#pragma once

#include "methods/paths/beam_filter.hpp"
#include "methods/paths/nearby.hpp"
#include "methods/paths/walk.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

using Point = Ints[3];
using Direction = Floats[3];

// A prediction, as a whole number and what is left of it.
struct Prediction {
  Ints whole;
  Floats rest;

  SGPC_INLINE static Prediction of(Ints origin, Floats change) {
    const Ints whole = truncated(change + with_sign(floats(0.5f), change));
    return {plus(origin, whole), change - to_floats(whole)};
  }

  // The same prediction from the whole number that is `offset` from it. A value is coded from where the beam last was,
  // since the mixture's reach must hold it however wrong the filter is.
  SGPC_INLINE void count_from(Floats offset) {
    const Prediction moved = of(whole, rest + offset);
    *this = {moved.whole, moved.rest - offset};
  }
};

// What is the same in all lanes.
struct Scales {
  float range;
  float per_place;    // The nearby table's units in a step.
  int32_t corner[2];  // Of its places, for beams from afar.
};

class FromAfar {
 public:
  static constexpr bool kRadial = false;
  static constexpr float kStepsPerHeight = 1;

  SGPC_INLINE static Ints height_of(const Point& point) { return point[0]; }
  SGPC_INLINE static Place place_of(const Point& point, const Scales& scales) { return moved_place(point, {}, scales); }
  SGPC_INLINE static void direction_change(const Point& from, const Point& to, const Scales&, Direction& change) {
    for (int i = 1; i < 3; ++i) change[i] = within(to_floats(minus(to[i], from[i])), kFarthest);
  }

  // `moves` are from the direction of `last`.
  SGPC_INLINE void expect(const Point& last, const Direction& moves, const Scales& scales) {
    place = moved_place(last, moves, scales);
    depth = {last[0], Floats{}};
  }

  SGPC_INLINE Ints pick(const Point& point, int value) const { return point[value]; }
  SGPC_INLINE void put(const Point& values, Point& point) const { std::copy_n(values, 3, point); }
  SGPC_INLINE Ints mirrored(Ints error) const { return error; }
  SGPC_INLINE Floats to_depth(Floats height) const { return height; }

  // Returns the change in height.
  SGPC_INLINE Floats learn_depth(const Point& last, Ints value) {
    return within(to_floats(minus(value, last[0])), kFarthest);
  }
  SGPC_INLINE void predict_across(const Point& last, const Direction& moves) {
    for (int i = 0; i < 2; ++i) across[i] = Prediction::of(last[i + 1], moves[i + 1]);
  }
  SGPC_INLINE Floats to_across(const Direction& change, int axis) const { return change[axis + 1]; }

  Place place;
  Prediction depth, across[2];

 private:
  SGPC_INLINE static Place moved_place(const Point& point, const Direction& moves, const Scales& scales) {
    const auto along = [&](int i) {
      const Floats steps = to_floats(minus(point[i], ints(scales.corner[i - 1]))) + moves[i];
      return truncated(within(steps * scales.per_place, 1 << 30));
    };
    return {along(1), along(2)};
  }
};

class FromOrigin {
 public:
  static constexpr bool kRadial = true;
  static constexpr float kStepsPerHeight = 0.25f;

  SGPC_INLINE static Floats range_of(const Point& point) {
    Floats square{};
    for (const Ints& value : point) square += to_floats(value) * to_floats(value);
    return max(sqrt(square), floats(1));
  }
  SGPC_INLINE static Ints height_of(const Point& point) {
    return truncated(min(range_of(point), floats(kLongest)) * (-1 / kStepsPerHeight));
  }
  SGPC_INLINE static Place place_of(const Point& point, const Scales& scales) {
    Direction direction;
    direction_of(point, 1, direction);
    return place_along(direction, scales);
  }
  SGPC_INLINE static void direction_change(const Point& from, const Point& to, const Scales& scales,
                                           Direction& change) {
    Direction before;
    direction_of(from, scales.range, before);
    direction_of(to, scales.range, change);
    for (int i = 0; i < 3; ++i) change[i] -= before[i];
  }

  SGPC_INLINE void expect(const Point& last, const Direction& moves, const Scales& scales) {
    range = range_of(last);
    Direction ahead;
    direction_of(last, 1, ahead);
    Floats square{};
    for (int i = 0; i < 3; ++i) {
      ahead[i] += moves[i] * (1 / scales.range);
      square += ahead[i] * ahead[i];
    }
    const Floats per_length = 1.f / sqrt(square + kTiny);
    for (Floats& part : ahead) part *= per_length;
    place = place_along(ahead, scales);
    is_third_ = abs(ahead[2]) > max(abs(ahead[0]), abs(ahead[1]));
    is_second_ = abs(ahead[1]) > abs(ahead[0]);
    const Floats along = pick(ahead, 0);
    is_forward_ = along > 0;
    cosine_ = max(abs(along), floats(0.5f));
    for (int i = 0; i < 2; ++i) slopes_[i] = pick(ahead, i + 1) / with_sign(cosine_, along);
    depth = Prediction::of(Ints{}, within(range * along, kLongest));
    depth.rest = is_forward_ ? -depth.rest : depth.rest;
    per_usual_range_ = 1 / scales.range;
  }

  // The depth is the axis nearest to the beam, and the others follow it in a circle.
  template <class Vector>
  SGPC_INLINE Vector pick(const Vector (&axes)[3], int value) const {
    return is_third_ ? axes[(value + 2) % 3] : is_second_ ? axes[(value + 1) % 3] : axes[value];
  }
  SGPC_INLINE void put(const Point& values, Point& point) const {
    for (int i = 0; i < 3; ++i) {
      point[i] = is_third_ ? values[(i + 1) % 3] : is_second_ ? values[(i + 2) % 3] : values[i];
    }
  }
  // So that a larger error is nearer to the sensor. It is its own inverse.
  SGPC_INLINE Ints mirrored(Ints error) const { return is_forward_ ? minus(Ints{}, error) : error; }
  SGPC_INLINE Floats to_depth(Floats height) const { return height * cosine_; }

  SGPC_INLINE Floats learn_depth(const Point&, Ints value) {
    depth_ = to_floats(value);
    const Floats next_range = abs(depth_) / cosine_;
    range_ratio = next_range * per_usual_range_;
    return within(range - next_range, kFarthest);
  }
  SGPC_INLINE void predict_across(const Point&, const Direction&) {
    for (int i = 0; i < 2; ++i) across[i] = Prediction::of(Ints{}, within(depth_ * slopes_[i], kLongest));
  }
  SGPC_INLINE Floats to_across(const Direction& change, int axis) const {
    return within((pick(change, axis + 1) - slopes_[axis] * pick(change, 0)) * range_ratio, kFarthest);
  }

  Place place;
  Prediction depth, across[2];
  Floats range;        // Of the point before.
  Floats range_ratio;  // The point's range over the usual one.

 private:
  static constexpr float kLongest = 1 << 28;  // Steps. Ranges stop here, so that heights fit 32 bits.

  SGPC_INLINE static void direction_of(const Point& point, float length, Direction& direction) {
    const Floats scale = length / range_of(point);
    for (int i = 0; i < 3; ++i) direction[i] = to_floats(point[i]) * scale;
  }

  // Nearly an azimuth and an elevation around the third axis, of a direction of length 1.
  SGPC_INLINE static Place place_along(const Direction& direction, const Scales& scales) {
    const Floats share = direction[1] / (abs(direction[0]) + abs(direction[1]) + kTiny);
    const Floats azimuth = direction[0] < 0 ? 2.f - share : share;
    const float scale = std::min(scales.range * scales.per_place, kLongest);
    return {truncated(azimuth * (1.5f * scale)), truncated(direction[2] * scale)};
  }

  Ints is_second_, is_third_, is_forward_;
  Floats cosine_, slopes_[2], depth_;
  float per_usual_range_;
};

}  // namespace SGPC_LANES
}  // namespace sgpc
