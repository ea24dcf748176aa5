#include "sensor/firings.hpp"

#include <algorithm>

#include "entropy/vector.hpp"

namespace sgpc {
namespace {

constexpr size_t kGroup = 16;           // Sums are kept in this many lanes on every target, so that they round alike.
constexpr float kLeastOffset = 1e-4f;   // Metres.
constexpr float kLikelyOffset = 0.03f;  // Metres.

// Shots that are farther apart differ more in range, but can be compared only once the offset is roughly known.
struct Round {
  size_t lag;
  float uncertainty;   // How far off the offset may still be, in metres.
  float period_share;  // A rotor that is read in coarse ticks now and then gives half a step.
};
constexpr Round kRounds[] = {{1, kLikelyOffset, 1}, {1, 0.01f, 1}, {6, 0.006f, 0.5f}, {30, 0.002f, 0.5f}};
constexpr float kLeastSignificance = 4;  // In standard errors.

// A line through the pairs' turns over their changes of nearness.
struct Line {
  float offset = 0;     // Its slope.
  float drift = 0;      // Radians by which the turn from a shot to the next differs from the period.
  float certainty = 0;  // One over the offset's squared standard error.
};

Line improved(Line line, const Round& round, const Measurements& measured, const Parallax& ring) {
  const float* ranges = measured.shots.ranges.data() + ring.first;
  const Angle* angles = ring.angles + ring.first;
  const float period = radians(ring.period) * round.period_share;
  const float per_period = period > 0 ? 1 / period : 0;
  const float nearest_range = measured.near / 2;
  const float noise = 2 * measured.noise * measured.noise;
  const float drift = line.drift * float(round.lag);
  enum { kWeights, kSlopes, kMisses, kProducts, kSquares, kSums };
  Floats sums[kSums][kGroup / kWidth] = {};
  for (size_t first = 0; first + kGroup + round.lag <= ring.count; first += kGroup) {
    for (size_t part = 0; part < kGroup / kWidth; ++part) {
      const size_t i = first + part * kWidth;
      const Floats before = max(load(ranges + i), floats(nearest_range));
      const Floats after = max(load(ranges + i + round.lag), floats(nearest_range));
      const Floats per_product = 1.f / (before * after);
      const Floats slope = (before - after) * per_product;
      const Floats turn = to_floats(minus(load(angles + i + round.lag), load(angles + i))) * kRadiansPerAngle;
      const Floats unexplained = turn - line.offset * slope - drift;
      const Floats miss = unexplained - period * to_floats(rounded(clamp(unexplained * per_period, -1e6f, 1e6f)));
      const Floats variance =
          noise * per_product + ring.jitter * ring.jitter + round.uncertainty * round.uncertainty * slope * slope;
      const Floats spread = variance + miss * miss * 0.125f;
      const Floats weight = min(before, after) > nearest_range ? variance / (spread * spread) : Floats{};
      sums[kWeights][part] += weight;
      sums[kSlopes][part] += weight * slope;
      sums[kMisses][part] += weight * miss;
      sums[kProducts][part] += weight * slope * miss;
      sums[kSquares][part] += weight * slope * slope;
    }
  }
  double totals[kSums] = {1e-9};
  for (int sum = 0; sum < kSums; ++sum) {
    for (size_t lane = 0; lane < kGroup; ++lane) totals[sum] += sums[sum][lane / kWidth][lane % kWidth];
  }
  const double mean_slope = totals[kSlopes] / totals[kWeights];
  const double certainty =
      std::max(totals[kSquares] - mean_slope * totals[kSlopes], 0.0) + 1 / (kLikelyOffset * kLikelyOffset);
  const double change = (totals[kProducts] - mean_slope * totals[kMisses]) / certainty;
  const double more_drift = (totals[kMisses] / totals[kWeights] - change * mean_slope) / double(round.lag);
  return {within(line.offset + float(change), 1.f), within(line.drift + float(more_drift), period), float(certainty)};
}

}  // namespace

template <>
float find_offset<kTarget>(const Measurements& measured, const Parallax& ring, bool& is_sure) {
  Line line;
  for (const Round& round : kRounds) line = improved(line, round, measured, ring);
  is_sure = std::abs(line.offset) > measured.noise / 2 + kLeastOffset &&
            line.offset * line.offset * line.certainty > kLeastSignificance * kLeastSignificance;
  return line.offset;
}

template <>
void remove_parallax<kTarget>(const Measurements& measured, const Parallax& ring, float offset) {
  const float* ranges = measured.shots.ranges.data() + ring.first;
  Angle* angles = ring.angles + ring.first;
  for (size_t i = 0, count = ring.count; i < count; ++i) {
    const float parallax = offset / std::max(ranges[i], std::abs(offset) + kLeastOffset);
    angles[i] = between(Angle(parallax * (1 / kRadiansPerAngle)), angles[i]);
  }
}

template <>
void sum_costs<kTarget>(const uint8_t* costs, const int32_t* starts, size_t count, size_t width, uint16_t* sums) {
  constexpr size_t kRowsInByte = 16;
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
