// Firings for rows that come ring by ring, at a tolerance that hides which ones they really were.
#include "fields/sample.hpp"
#include "sensor/firings.hpp"

namespace sgpc {
namespace {

constexpr float kMostAhead = 0.3f;   // Tolerances by which a shot may lie ahead of its firing.
constexpr float kMostBehind = 0.5f;  // And behind it. From there on a correction will have turned the ring back.
constexpr float kLeastLag = 0.7f;    // Steps.
constexpr size_t kElevationSample = 15;
constexpr float kLongestStep = 1.6f;  // Of the commonest. Longer ones have skipped a firing.

// In turns.
double mean_step(const Measurements& measured, const Array<float>& times) {
  const float usual = float(measured.step) * kTurnsPerAngle;
  double sum = usual;
  double count = 1;
  for (size_t i = 1; i < times.size(); ++i) {
    const float step = times[i] - times[i - 1];
    const bool is_one = step > usual / 4 && step < kLongestStep * usual;
    sum += is_one ? step : 0;
    count += is_one;
  }
  return sum / count;
}

}  // namespace

bool find_even_firings(const Measurements& measured, const Array<float>& times, float tolerance, Sensor& sensor) {
  Tracks& tracks = sensor.tracks;
  Calibration& calibration = sensor.calibration;
  const double step = mean_step(measured, times);
  const float earliest = *std::min_element(times.begin(), times.end());
  const auto reach = float(tolerance / (step * kRadiansPerTurn));  // The range at which a step is a tolerance.
  tracks.firing_count = 1;
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    const int32_t first = tracks.starts[ring];
    const auto steps_to = [&](int32_t entry) { return std::min(float((times[entry] - earliest) / step), 1e6f); };
    if (tracks.length(ring) == 0) continue;
    int32_t firing = int32_t(steps_to(first)) - 1;
    float turned_back = 0;
    for (int32_t entry = first; entry < tracks.starts[ring + 1]; ++entry) {
      ++firing;
      const float lag = steps_to(entry) - float(firing) + turned_back;
      const float tolerances = lag * measured.shots.ranges[entry] / reach;
      if (tolerances > kMostAhead && lag > kLeastLag) firing += int32_t(nearest(lag));
      if (tolerances < -kMostBehind && lag < -2 * kLeastLag) turned_back -= lag;
      tracks.firings[entry] = firing;
    }
    tracks.firing_count = std::max(tracks.firing_count, firing + 1);
    std::vector<Angle> elevations;
    for (const uint32_t i : spread_rows(tracks.length(ring), kElevationSample)) {
      elevations.push_back(measured.shots.elevations[first + i]);
    }
    calibration.lasers[ring].elevation = median(elevations);
  }
  if (!is_dense_enough(tracks.ring_count(), tracks.firing_count, times.size())) return false;
  calibration.step = Angle(step * kAnglesPerTurn);
  calibration.rotor.assign(tracks.firing_count, calibration.midway + int64_t(earliest * kAnglesPerTurn));
  for (int firing = 0; firing < tracks.firing_count; ++firing) {
    calibration.rotor[firing] += int64_t{firing} * calibration.step;
  }
  sensor.farthest_ranges.assign(tracks.firing_count, 0);
  return true;
}

}  // namespace sgpc
