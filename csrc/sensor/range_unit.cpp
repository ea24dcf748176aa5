#include "sensor/range_unit.hpp"

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr int kUnits[] = {200, 100, 80, 50, 40, 25, 20, 10};  // That makers use, in tenths of a millimetre.
constexpr size_t kPairs = 400;
constexpr int32_t kLag = 97;         // Entries. So far apart, ranges differ by many units.
constexpr float kMostMiss = 0.195f;  // Units, in the mean. By chance it is 0.25.
constexpr size_t kShotsOfRing = 24;
constexpr float kLongest = 1 << 21;  // Units.

// What is left over whole units, from -0.5 to 0.5.
float fraction(float length, float unit) {
  const float units = within(length / unit, kLongest);
  return units - nearest(units);
}

}  // namespace

RangeUnit find_range_unit(const Tracks& shots, const Array<float>& ranges, double metre) {
  std::vector<float> differences;
  int ring = 0;
  for (const int32_t entry : spread_rows(ranges.size(), kPairs)) {
    while (entry >= shots.starts[ring + 1]) ++ring;
    const int32_t other = shots.starts[ring] + (entry - shots.starts[ring] + kLag) % int32_t(shots.length(ring));
    if (other != entry) differences.push_back(ranges[entry] - ranges[other]);
  }
  if (differences.size() < kPairs / 2) return {};
  for (const int tenths : kUnits) {
    const auto size = float(tenths / RangeUnit::kTenthsInMetre * metre);
    float misses = 0;
    float count = 0;
    for (const float difference : differences) {
      if (std::abs(difference) < size / 2) continue;
      misses += std::abs(fraction(difference, size));
      ++count;
    }
    if (count < kPairs / 4 || misses > kMostMiss * count) continue;

    RangeUnit unit{tenths, size, {}};
    for (ring = 0; ring < shots.ring_count(); ++ring) {
      MeanPhase phase;
      for (const uint32_t i : spread_rows(shots.length(ring), kShotsOfRing)) {
        phase.add(fraction(ranges[shots.starts[ring] + i], size));
      }
      unit.phases.push_back(float(phase.angle()) * kTurnsPerAngle * size);
    }
    return unit;
  }
  return {};
}

}  // namespace sgpc
