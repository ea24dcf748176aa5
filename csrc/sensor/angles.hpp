// Trigonometry from polynomials: no libm and no branches, so it gives the same bits everywhere and fills vectors.
#pragma once

#include <cmath>

#include "entropy/integers.hpp"

namespace sgpc {

// 2^32 to the turn, so that sums wrap around as angles do.
using Angle = int32_t;

constexpr double kAnglesPerTurn = 4294967296.0;
constexpr double kRadiansPerTurn = 6.283185307179586;
constexpr float kRadiansPerAngle = float(kRadiansPerTurn / kAnglesPerTurn);
constexpr float kTurnsPerAngle = float(1 / kAnglesPerTurn);
constexpr Angle kHalfTurn = INT32_MIN;

constexpr Angle degrees(double value) { return Angle(value * (kAnglesPerTurn / 360)); }

SGPC_INLINE Angle turned(Angle angle, int64_t by) { return Angle(uint32_t(angle) + uint32_t(by)); }
// From `from` to `to` the short way round.
SGPC_INLINE Angle between(Angle from, Angle to) { return Angle(uint32_t(to) - uint32_t(from)); }
SGPC_INLINE float radians(Angle angle) { return float(angle) * kRadiansPerAngle; }

// The same where the sensor can only have turned forward, give or take an eighth of a turn.
SGPC_INLINE int64_t advance_between(Angle from, Angle to) {
  constexpr uint32_t kEighth = 1u << 29;
  return int64_t{uint32_t(between(from, to)) + kEighth} - kEighth;
}

// The direction of (x, y), within 1e-7 radians.
SGPC_INLINE Angle arctangent(float y, float x) {
  const float along = std::abs(x);
  const float across = std::abs(y);
  const float small = along < across ? along : across;
  const float large = along < across ? across : along;
  // Above tan(pi / 8), the angle is measured from the diagonal.
  const bool is_steep = small > 0.41421356f * large;
  const float ratio = (is_steep ? small - large : small) / ((is_steep ? small + large : large) + 1e-30f);
  const float square = ratio * ratio;
  const float tail = -0.333329492f + square * (0.199777106f + square * (-0.138776856f + square * 0.0805374450f));
  uint32_t angle = uint32_t(Angle((ratio + ratio * square * tail) * (1 / kRadiansPerAngle)));
  angle += is_steep ? 1u << 29 : 0;
  angle = along < across ? (1u << 30) - angle : angle;
  angle = x < 0 ? (1u << 31) - angle : angle;
  return Angle(y < 0 ? 0 - angle : angle);
}

template <class Real>
struct Heading {
  Real sine, cosine;
};

// In floats within 1e-7, and in doubles within 1e-11.
template <class Real = float>
SGPC_INLINE Heading<Real> heading(Angle angle) {
  const uint32_t quarter = (uint32_t(angle) + (1u << 29)) >> 30;
  const Real x = Real(Angle(uint32_t(angle) - (quarter << 30))) * Real(kRadiansPerTurn / kAnglesPerTurn);
  const Real square = x * x;
  Real sine = 1;
  Real cosine = 1;
  SGPC_UNROLLED for (int power = sizeof(Real) == 4 ? 8 : 12; power > 0; power -= 2) {
    sine = 1 - square * Real(1.0 / (power * (power + 1))) * sine;
    cosine = 1 - square * Real(1.0 / (power * (power - 1))) * cosine;
  }
  sine *= x;
  const Real first = quarter & 1 ? cosine : sine;
  const Real second = quarter & 1 ? -sine : cosine;
  return {quarter & 2 ? -first : first, quarter & 2 ? -second : second};
}

// The mean of numbers of which only the fraction counts, as the mean of angles.
class MeanPhase {
 public:
  void add(double turns) {
    const auto [sine, cosine] = heading(Angle(int64_t(turns * kAnglesPerTurn)));
    sines_ += sine;
    cosines_ += cosine;
  }

  Angle angle() const { return arctangent(sines_, cosines_); }

 private:
  float sines_ = 0;
  float cosines_ = 0;
};

}  // namespace sgpc
