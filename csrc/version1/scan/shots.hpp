// Between points and shots: range, azimuth and elevation from a laser on a moving sensor.
#pragma once

#include <algorithm>

#include "version1/scan/angles.hpp"
#include "version1/scan/scan.hpp"

namespace sgpc::version1 {

constexpr int32_t kLargestRange = (1 << 21) - 1;  // Steps. Float32 still resolves a quarter of one there.

// Azimuths are not wrapped: they rise along a track, and tell the time.
struct Shots {
  explicit Shots(size_t count) : azimuths(count), elevations(count) {}
  std::vector<int64_t> azimuths;
  std::vector<int32_t> elevations;
};

SGPC_INLINE void to_sensor_frame(const double* points, size_t count, const Mount& mount, float* xs, float* ys,
                                 float* zs) {
  const Mount m = mount;
  const double inverse = 1 / m.scale;
  SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) {
    const auto offset = [&](int axis) {
      const double value = (points[3 * i + axis] - m.origin[axis]) * inverse;
      return std::abs(value) < 1e9 ? value : 0.0;  // Also for NaN.
    };
    const double x = offset(0), y = offset(1), z = offset(2);
    xs[i] = static_cast<float>(m.axes[0][0] * x + m.axes[0][1] * y + m.axes[0][2] * z);
    ys[i] = static_cast<float>(m.axes[1][0] * x + m.axes[1][1] * y + m.axes[1][2] * z);
    zs[i] = static_cast<float>(m.axes[2][0] * x + m.axes[2][1] * y + m.axes[2][2] * z);
  }
}

// In turns since the sensor was at its origin.
SGPC_INLINE float time_of(int64_t azimuth, int64_t start, bool is_past_seam) {
  return static_cast<float>(int32_t(uint32_t(uint64_t(minus(azimuth, start)) >> 8))) * (1.f / (1 << 24)) - is_past_seam;
}

// One track's exact shots, as the encoder measures them.
struct Measured {
  std::vector<float> xs, ys, zs, times, ranges, flat_ranges;
  std::vector<uint32_t> bearings;
  std::vector<int64_t> azimuths;
  std::vector<int32_t> elevations;

  SGPC_INLINE void measure(const double* points, const float* rough_times, const Scan& scan, const Track& track) {
    const size_t count = track.end - track.begin;
    for (auto* values : {&xs, &ys, &zs, &ranges, &flat_ranges}) values->resize(count);
    times.assign(count, 0), bearings.resize(count), azimuths.resize(count), elevations.resize(count);
    if (rough_times) std::copy_n(rough_times + track.begin, count, times.begin());
    to_sensor_frame(points + 3 * size_t(track.begin), count, scan.mount, xs.data(), ys.data(), zs.data());
    // The time gives the sensor's place, which gives the azimuth, which gives the time.
    const bool moves =
        scan.travel[0] != 0 || scan.travel[1] != 0 || scan.travel[2] != 0 || scan.sway[0] != 0 || scan.sway[1] != 0;
    for (int round = moves ? 0 : 3; round < 4; ++round) {
      sight(scan, track, count);
      unwrap(scan, track, count);
      for (size_t i = 0; round < 3 && i < count; ++i) {
        times[i] = time_of(azimuths[i], scan.start, track.begin + int32_t(i) >= track.seam);
      }
    }
  }

 private:
  SGPC_INLINE void sight(const Scan& scan, const Track& track, size_t count) {
    const float vx = scan.travel[0], vy = scan.travel[1], vz = scan.travel[2], roll = scan.sway[0],
                pitch = scan.sway[1];
    const float height = track.height, aside = track.aside;
    const float *x0 = xs.data(), *y0 = ys.data(), *z0 = zs.data(), *time = times.data();
    float *range = ranges.data(), *flat_range = flat_ranges.data();
    uint32_t* bearing = bearings.data();
    int32_t* elevation = elevations.data();
    SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) {
      const float x1 = x0[i] - vx * time[i], y1 = y0[i] - vy * time[i], z1 = z0[i] - vz * time[i];
      // The inverse of the three shears in place_shots.
      const float z2 = z1 - time[i] * (roll * y1 - pitch * x1), z = z2 - height;
      const float x = x1 - time[i] * pitch * z2, y = y1 + time[i] * roll * z2;
      const float squared = x * x + y * y - aside * aside, flat = std::sqrt(squared > 1e-6f ? squared : 1e-6f);
      bearing[i] = to_units(arctangent(y * flat - x * aside, x * flat + y * aside));
      elevation[i] = int32_t(to_units(arctangent(z, flat)));
      flat_range[i] = flat;
      range[i] = std::sqrt(flat * flat + z * z);
    }
  }

  // Each azimuth is taken to lie a little behind the expected one, or up to a turn ahead of it.
  SGPC_INLINE void unwrap(const Scan& scan, const Track& track, size_t count) {
    int64_t azimuth = scan.start;
    for (size_t i = 0; i < count; ++i) {
      const int64_t earliest = azimuth - kTurn / 8 + (i ? 4 * int64_t{scan.advances[track.begin + i]} : 0);
      azimuths[i] = azimuth = earliest + uint32_t(bearings[i] - uint32_t(earliest));
    }
  }
};

// Noise makes a range flicker between steps, so its neighbours tell where in its step it lies.
// `ranges` has kPullReach more rows on each side.
constexpr int kPullReach = 8;
SGPC_INLINE float pull_at(const int32_t* ranges) {
  constexpr int32_t kWeights[kPullReach] = {25, 14, 8, 8, 6, 6, 6, 6};
  int32_t sum = 0;
  SGPC_UNROLLED for (int k = 1; k <= kPullReach; ++k) {
    const int32_t bend = ranges[k] + ranges[-k] - 2 * ranges[0];
    sum += std::abs(bend) <= 2 ? kWeights[k - 1] * bend : 0;
  }
  return static_cast<float>(sum) * (1.f / 256);
}

SGPC_INLINE void pulls_of(const int32_t* ranges, size_t count, float* pulls) {
  std::fill(pulls, pulls + count, 0.f);
  SGPC_INDEPENDENT for (size_t i = kPullReach; i + kPullReach < count; ++i) pulls[i] = pull_at(ranges + i);
}

SGPC_INLINE void smooth(const Scan& scan, const int32_t* ranges, size_t count, float* smoothed) {
  const float pull = scan.pull, slack = scan.slack;
  pulls_of(ranges, count, smoothed);
  for (size_t i = 0; i < count; ++i) smoothed[i] = static_cast<float>(ranges[i]) + within(pull * smoothed[i], slack);
}

// Writes a track's points. `ranges` are its smoothed ones.
SGPC_INLINE void place_shots(const Scan& scan, const Track& track, const Shots& shots, const float* ranges,
                             double* points) {
  const Mount m = scan.mount;
  const float vx = scan.travel[0], vy = scan.travel[1], vz = scan.travel[2], roll = scan.sway[0], pitch = scan.sway[1];
  const float height = track.height, aside = track.aside;
  const int64_t start = scan.start, *azimuths = shots.azimuths.data() + track.begin;
  const int32_t count = track.end - track.begin, seam = track.seam - track.begin;
  const int32_t* elevations = shots.elevations.data() + track.begin;
  points += 3 * size_t(track.begin);
  SGPC_INDEPENDENT for (int32_t i = 0; i < count; ++i) {
    float sine, cosine, rise, run;
    sine_and_cosine(uint32_t(azimuths[i]), sine, cosine);
    sine_and_cosine(uint32_t(elevations[i]), rise, run);
    const float time = time_of(azimuths[i], start, i >= seam), flat = ranges[i] * run;
    const float z2 = ranges[i] * rise + height;
    const float x1 = flat * cosine - aside * sine + time * pitch * z2,
                y1 = flat * sine + aside * cosine - time * roll * z2;
    const double x = x1 + vx * time, y = y1 + vy * time, z = z2 + time * (roll * y1 - pitch * x1) + vz * time;
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
      points[3 * size_t(i) + axis] =
          (m.axes[0][axis] * x + m.axes[1][axis] * y + m.axes[2][axis] * z) * m.scale + m.origin[axis];
    }
  }
}

}  // namespace sgpc::version1
