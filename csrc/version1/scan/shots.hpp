// From shots to points. A shot is range, azimuth and elevation from a laser on a moving sensor.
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

// In turns since the sensor was at its origin.
SGPC_INLINE float time_of(int64_t azimuth, int64_t start, bool is_past_seam) {
  return static_cast<float>(int32_t(uint32_t(uint64_t(minus(azimuth, start)) >> 8))) * (1.f / (1 << 24)) - is_past_seam;
}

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
  const float pull = scan.pull;
  const float slack = scan.slack;
  pulls_of(ranges, count, smoothed);
  for (size_t i = 0; i < count; ++i) smoothed[i] = static_cast<float>(ranges[i]) + within(pull * smoothed[i], slack);
}

// Writes a track's points. `ranges` are its smoothed ones.
SGPC_INLINE void place_shots(const Scan& scan, const Track& track, const Shots& shots, const float* ranges,
                             double* const (&points)[3]) {
  const Mount mount = scan.mount;
  const float vx = scan.travel[0];
  const float vy = scan.travel[1];
  const float vz = scan.travel[2];
  const float roll = scan.sway[0];
  const float pitch = scan.sway[1];
  const float height = track.height;
  const float aside = track.aside;
  const int64_t start = scan.start;
  const int64_t* azimuths = shots.azimuths.data() + track.begin;
  const int32_t count = track.end - track.begin;
  const int32_t seam = track.seam - track.begin;
  const int32_t* elevations = shots.elevations.data() + track.begin;
  double* const axes[] = {points[0] + track.begin, points[1] + track.begin, points[2] + track.begin};
  SGPC_INDEPENDENT for (int32_t i = 0; i < count; ++i) {
    float sine, cosine, rise, run;
    sine_and_cosine(uint32_t(azimuths[i]), sine, cosine);
    sine_and_cosine(uint32_t(elevations[i]), rise, run);
    const float time = time_of(azimuths[i], start, i >= seam);
    const float flat = ranges[i] * run;
    const float z2 = ranges[i] * rise + height;
    const float x1 = flat * cosine - aside * sine + time * pitch * z2;
    const float y1 = flat * sine + aside * cosine - time * roll * z2;
    const double x = x1 + vx * time;
    const double y = y1 + vy * time;
    const double z = z2 + time * (roll * y1 - pitch * x1) + vz * time;
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
      axes[axis][i] = (mount.axes[0][axis] * x + mount.axes[1][axis] * y + mount.axes[2][axis] * z) * mount.scale +
                      mount.origin[axis];
    }
  }
}

}  // namespace sgpc::version1
