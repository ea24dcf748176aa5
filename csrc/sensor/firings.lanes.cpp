#include "sensor/firings.hpp"

#include <algorithm>

#include "entropy/vector.hpp"

namespace sgpc {
namespace {

constexpr size_t kGroup = 16;  // Sums are kept in this many lanes on every target, so that they round alike.
// For each round, how far off the offset may still be, in metres.
constexpr float kDoubts[] = {0.03f, 0.006f, 0.001f};
constexpr float kLeastSignificance = 3;  // In standard errors.

struct Estimate {
  float change, certainty;  // The certainty is one over the squared standard error.
};

Estimate estimate_offset(const Survey& survey, const float* ranges, const Angle* angles, size_t count, float period,
                         float jitter, float offset, float doubt) {
  const float per_period = period > 0 ? 1 / period : 0;
  const float nearest_range = survey.near / 2;
  const float noise = survey.slop / 8;
  Floats products[kGroup / kWidth] = {};
  Floats squares[kGroup / kWidth] = {};
  for (size_t first = 0; first + kGroup < count; first += kGroup) {
    for (size_t part = 0; part < kGroup / kWidth; ++part) {
      const size_t i = first + part * kWidth;
      const Floats before = max(load(ranges + i), floats(nearest_range));
      const Floats after = max(load(ranges + i + 1), floats(nearest_range));
      const Floats per_product = 1.f / (before * after);
      const Floats slope = (before - after) * per_product;
      const Floats turn = to_floats(minus(load(angles + i + 1), load(angles + i))) * kRadiansPerAngle - offset * slope;
      const Floats miss = turn - period * to_floats(rounded(turn * per_period));
      const Floats variance = 2 * noise * noise * per_product + jitter * jitter + doubt * doubt * slope * slope;
      const Floats spread = variance + miss * miss * 0.25f;
      const Floats weight = min(before, after) > nearest_range ? variance / spread / spread : Floats{};
      products[part] += weight * slope * miss;
      squares[part] += weight * slope * slope;
    }
  }
  float product = 0;
  float square = 1 / (kDoubts[0] * kDoubts[0]);
  for (size_t lane = 0; lane < kGroup; ++lane) {
    product += products[lane / kWidth][lane % kWidth];
    square += squares[lane / kWidth][lane % kWidth];
  }
  return {product / square, square};
}

}  // namespace

template <>
float remove_parallax<kTarget>(const Survey& survey, size_t first, size_t count, Angle period, float jitter,
                               Angle* angles) {
  const float* ranges = survey.shots.ranges.data() + first;
  angles += first;
  float offset = 0;
  for (const float doubt : kDoubts) {
    const Estimate estimate = estimate_offset(survey, ranges, angles, count, radians(period), jitter, offset, doubt);
    offset = within(offset + estimate.change, 1.f);
    if (std::abs(offset) < survey.slop / 16) return 0;
    const bool is_last = doubt == std::end(kDoubts)[-1];
    if (is_last && offset * offset * estimate.certainty < kLeastSignificance * kLeastSignificance) return 0;
  }
  for (size_t i = 0; i < count; ++i) {
    const float parallax = offset / std::max(ranges[i], std::abs(offset));
    angles[i] = between(Angle(parallax * (1 / kRadiansPerAngle)), angles[i]);
  }
  return offset;
}

template <>
void sum_costs<kTarget>(const uint8_t* costs, const int32_t* starts, size_t count, size_t width, uint16_t* sums) {
  constexpr size_t kRowsInByte = 32;
  constexpr size_t kBytes = sizeof(Uints);
  std::fill_n(sums, width, 0);
  for (size_t first = 0; first < count; first += kRowsInByte) {
    for (size_t column = 0; column < width; column += kBytes) {
      Uints sum{};  // Of bytes, which never carry.
      for (size_t row = first; row < std::min(first + kRowsInByte, count); ++row) {
        Uints part;
        std::memcpy(&part, costs + starts[row] + column, kBytes);
        sum += part;
      }
      uint8_t bytes[kBytes];
      std::memcpy(bytes, &sum, kBytes);
      SGPC_VECTOR_LOOP for (size_t i = 0; i < kBytes; ++i) sums[column + i] += bytes[i];
    }
  }
}

}  // namespace sgpc
