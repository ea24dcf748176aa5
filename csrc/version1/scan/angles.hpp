// Trigonometry from polynomials: no libm and no branches, so it gives the same bits everywhere and fills vectors.
#pragma once

#include <cmath>

#include "entropy/integers.hpp"

namespace sgpc::version1 {

// Angles are integers, 2^32 to the turn.
constexpr int64_t kTurn = int64_t{1} << 32;
constexpr float kPi = 3.14159265358979f;
constexpr float kRadiansPerUnit = 2 * kPi / kTurn;

// In radians, within 4e-7.
SGPC_INLINE float arctangent(float y, float x) {
  const float along = std::abs(x), across = std::abs(y);
  const float small = along < across ? along : across, large = along < across ? across : along;
  // Above tan(pi / 8), the angle is measured from the diagonal.
  const bool is_steep = small > 0.41421356f * large;
  const float z = (is_steep ? small - large : small) / ((is_steep ? small + large : large) + 1e-30f), zz = z * z;
  const float series = -1 / 3.f + zz * (1 / 5.f + zz * (-1 / 7.f + zz * (1 / 9.f + zz * (-1 / 11.f + zz / 15))));
  float angle = z + z * zz * series + (is_steep ? kPi / 4 : 0.f);
  angle = along < across ? kPi / 2 - angle : angle;
  angle = x < 0 ? kPi - angle : angle;
  return y < 0 ? -angle : angle;
}

SGPC_INLINE uint32_t to_units(float radians) {
  return uint32_t(static_cast<int32_t>(radians * (0.5f / kRadiansPerUnit))) << 1;
}

SGPC_INLINE void sine_and_cosine(uint32_t angle, float& sine, float& cosine) {
  const uint32_t quarter = (angle + (1u << 29)) >> 30;
  const float x = static_cast<float>(int32_t(angle - (quarter << 30))) * kRadiansPerUnit, xx = x * x;
  const float s = x + x * xx * (-1 / 6.f + xx * (1 / 120.f + xx * (-1 / 5040.f + xx * (1 / 362880.f))));
  const float c = 1 + xx * (-1 / 2.f + xx * (1 / 24.f + xx * (-1 / 720.f + xx * (1 / 40320.f))));
  const float first = quarter & 1 ? c : s, second = quarter & 1 ? -s : c;
  sine = quarter & 2 ? -first : first;
  cosine = quarter & 2 ? -second : second;
}

}  // namespace sgpc::version1
