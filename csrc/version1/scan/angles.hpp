// Sine and cosine from polynomials: no libm and no branches, so they give the same bits everywhere and fill vectors.
#pragma once

#include <cmath>

#include "entropy/integers.hpp"

namespace sgpc::version1 {

// Angles are integers, 2^32 to the turn.
constexpr int64_t kTurn = int64_t{1} << 32;
constexpr float kPi = 3.14159265358979f;
constexpr float kRadiansPerUnit = 2 * kPi / kTurn;

SGPC_INLINE void sine_and_cosine(uint32_t angle, float& sine, float& cosine) {
  const uint32_t quarter = (angle + (1u << 29)) >> 30;
  const float x = static_cast<float>(int32_t(angle - (quarter << 30))) * kRadiansPerUnit;
  const float xx = x * x;
  const float s = x + x * xx * (-1 / 6.f + xx * (1 / 120.f + xx * (-1 / 5040.f + xx * (1 / 362880.f))));
  const float c = 1 + xx * (-1 / 2.f + xx * (1 / 24.f + xx * (-1 / 720.f + xx * (1 / 40320.f))));
  const float first = quarter & 1 ? c : s;
  const float second = quarter & 1 ? -s : c;
  sine = quarter & 2 ? -first : first;
  cosine = quarter & 2 ? -second : second;
}

}  // namespace sgpc::version1
