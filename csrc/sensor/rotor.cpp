// The rotor's azimuth at each firing, once the firings are known.
#include <algorithm>

#include "fields/sample.hpp"
#include "sensor/firings.hpp"

namespace sgpc {
namespace {

constexpr int64_t kMostMovesOfRow = 8;  // Rows that need more to be sorted are in no useful order.
constexpr size_t kSampledShots = 31;    // Of each ring, for its angles.
constexpr float kFarShare = 15;         // Of the near range. Farther shots tell no more about the rotor.

// A weighted mean of angles that goes with the majority where they disagree.
struct Reading {
  Angle first = 0;
  float sum = 0, weight = 0;

  Angle mean() const { return turned(first, Angle(sum / weight)); }

  // Returns whether the angle agrees with those before.
  bool add(Angle angle, float own_weight, float most_apart) {
    const auto apart = float(between(first, angle));
    if (std::abs(apart) < most_apart && weight > 0) {
      sum += apart * own_weight;
      weight += own_weight;
      return true;
    }
    const bool is_first = weight == 0;
    if (own_weight > weight) *this = {angle, 0, own_weight};
    return is_first;
  }
};

// The laser's angles, against the firings that other rings have shown.
void fit_angles(const Measurements& measured, const Tracks& tracks, int ring, const std::vector<Reading>& readings,
                Laser& laser) {
  const int32_t first = tracks.starts[ring];
  const int32_t end = tracks.starts[ring + 1];
  const Shots& shots = measured.shots;
  std::vector<Angle> offsets, elevations;
  Angle reference = 0;
  int32_t farthest = first;
  for (int32_t entry = first, stride = (end - first) / kSampledShots + 1; entry < end; ++entry) {
    if (shots.ranges[entry] > shots.ranges[farthest]) farthest = entry;
    if (shots.ranges[entry] <= measured.near / 2) continue;
    elevations.push_back(shots.elevations[entry]);
    const Reading& reading = readings[tracks.firings[entry]];
    if (reading.weight > 0) {
      const Angle offset = between(reading.mean(), shots.azimuths[entry]);
      if (offsets.empty()) reference = offset;
      offsets.push_back(between(reference, offset));
    }
    entry += stride - 1;
  }
  if (first == end || shots.ranges[farthest] == 0) return;
  laser.elevation = elevations.empty() ? shots.elevations[farthest] : median(elevations);
  if (!offsets.empty()) {
    laser.azimuth = turned(reference, median(offsets));
    return;
  }
  const int32_t own = tracks.firings[farthest];
  for (int32_t apart = 0; apart < tracks.firing_count; ++apart) {
    for (const int32_t firing : {own - apart, own + apart}) {
      if (firing < 0 || firing >= tracks.firing_count || readings[firing].weight == 0) continue;
      const Angle rotor = turned(readings[firing].mean(), int64_t{own - firing} * measured.step);
      laser.azimuth = between(rotor, shots.azimuths[farthest]);
      return;
    }
  }
}

// Firings without a reading follow at the usual step.
void unwrap(const std::vector<Reading>& readings, Angle usual_step, Calibration& calibration) {
  std::vector<int64_t>& rotor = calibration.rotor;
  rotor.assign(readings.size(), 0);
  int64_t known = -1;
  int64_t sum = usual_step;
  int64_t steps = 1;
  for (int64_t firing = 0; firing < int64_t(readings.size()); ++firing) {
    if (readings[firing].weight == 0) continue;
    const Angle angle = readings[firing].mean();
    const int64_t advance = known < 0 ? 0 : advance_between(Angle(rotor[known]), angle);
    rotor[firing] = known < 0 ? angle : rotor[known] + advance;
    const int64_t passed = firing - known;
    const bool is_even = known >= 0 && std::abs(advance - passed * usual_step) < usual_step;
    for (int64_t back = 1; back < passed; ++back) {
      rotor[firing - back] = rotor[firing] - back * (is_even ? advance / passed : usual_step);
    }
    sum += is_even ? advance : 0;
    steps += is_even ? passed : 0;
    known = firing;
  }
  for (size_t firing = std::max<int64_t>(known + 1, 1); firing < rotor.size(); ++firing) {
    rotor[firing] = rotor[firing - 1] + usual_step;
  }
  calibration.step = Angle(std::max<int64_t>(sum / steps, usual_step / 4));
}

}  // namespace

bool sort_by_firing(Tracks& tracks, bool& has_moved) {
  Array<int32_t>& firings = tracks.firings;
  int64_t moves = 0;
  int32_t least = INT32_MAX;
  int32_t most = INT32_MIN;
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    const int32_t first = tracks.starts[ring];
    const int32_t end = tracks.starts[ring + 1];
    if (first == end) continue;
    for (int32_t entry = first + 1; entry < end; ++entry) {
      for (int32_t place = entry; place > first && firings[place] < firings[place - 1]; --place, ++moves) {
        std::swap(firings[place], firings[place - 1]);
        std::swap(tracks.rows[place], tracks.rows[place - 1]);
      }
      if (moves > kMostMovesOfRow * int64_t(firings.size())) return false;
    }
    for (int32_t entry = first + kMostReturns; entry < end; ++entry) {
      if (firings[entry] > firings[entry - kMostReturns] && firings[entry] >= firings[entry - 1]) continue;
      firings[entry] = std::max(firings[entry - 1], firings[entry - kMostReturns] + 1);
    }
    least = std::min(least, firings[first]);
    most = std::max(most, firings[end - 1]);
  }
  for (int32_t& firing : firings) firing -= least;
  tracks.firing_count = most - least + 1;
  has_moved = moves > 0;
  return is_dense_enough(tracks.ring_count(), tracks.firing_count, firings.size());
}

double fit_rotor(const Measurements& measured, Sensor& sensor) {
  const Tracks& tracks = sensor.tracks;
  Calibration& calibration = sensor.calibration;
  sensor.farthest_ranges.assign(tracks.firing_count, 0);
  const Array<float>& ranges = measured.shots.ranges;
  std::vector<int> fullness(tracks.ring_count());
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    for (size_t i = 0; i < tracks.length(ring); i += 16) {
      fullness[ring] += ranges[tracks.starts[ring] + i] > measured.near;
    }
  }
  const auto rings = sorted_rings(tracks.ring_count(), [&](int a, int b) { return fullness[a] > fullness[b]; });

  std::vector<Reading> readings(tracks.firing_count);
  const float near = measured.near / 2;
  const float far = kFarShare * measured.near;
  const float most_apart = float(measured.step) / 3;
  const float most_error = measured.most_error / kRadiansPerAngle;
  size_t agreeing = 0;
  size_t count = 1;
  for (const int ring : rings) {
    Laser& laser = calibration.lasers[ring];
    laser.azimuth = 0;
    fit_angles(measured, tracks, ring, readings, laser);
    const Angle offset = laser.azimuth;
    const Angle elevation = laser.elevation;
    for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
      if (ranges[entry] <= near || magnitude(between(elevation, measured.shots.elevations[entry])) > kAstray) continue;
      const float reach = std::min(ranges[entry], far);
      const Angle rotor = between(offset, measured.shots.azimuths[entry]);
      agreeing += readings[tracks.firings[entry]].add(rotor, reach * reach, most_apart + most_error / reach);
      float& farthest = sensor.farthest_ranges[tracks.firings[entry]];
      farthest = std::max(farthest, ranges[entry]);
      ++count;
    }
  }
  for (const int ring : rings) fit_angles(measured, tracks, ring, readings, calibration.lasers[ring]);
  unwrap(readings, measured.step, calibration);
  return double(agreeing) / double(count);
}

}  // namespace sgpc
