#include "version1/scan/parameters.hpp"

#include <algorithm>
#include <cmath>

namespace sgpc::version1 {
namespace {

// Stored numbers are whole multiples of these.
constexpr double kPlace = 1. / 32;      // Range steps, for the origin and its travel.
constexpr double kLaserPlace = 1. / 8;  // Range steps.
constexpr double kAngle = 0x1p-20;      // For tilt and sway.
constexpr float kFraction = 1.f / 64;
constexpr int kStartBits = 12;  // Of the first azimuth.

double read_multiple(Stream& stream, double unit) { return double(stream.sint(0)) * unit; }

// From the quaternion (1, x, y, 0) that turns z into the sensor's axis. y is mirrored if that makes azimuth rise.
void set_axes(Mount& mount, double x, double y, bool is_clockwise) {
  const double hand = is_clockwise ? -1 : 1;
  const double scaled[3][3] = {{1 + x * x - y * y, 2 * x * y, -2 * y},
                               {hand * 2 * x * y, hand * (1 - x * x + y * y), hand * 2 * x},
                               {2 * y, -2 * x, 1 - x * x - y * y}};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) mount.axes[i][j] = scaled[i][j] / (1 + x * x + y * y);
  }
}

std::vector<Track> read_tracks(Stream& stream, const Rows& starts) {
  const size_t count = starts.size() - 1;
  const Numbers heights = read_column(stream, count);
  const Numbers asides = read_column(stream, count);
  const Numbers rows_past_seam = read_column(stream, count);
  std::vector<Track> tracks;
  for (size_t i = 0; i < count; ++i) {
    const int32_t seam = starts[i + 1] - int32_t(clamped<int64_t>(rows_past_seam[i], 0, starts[i + 1] - starts[i]));
    const auto place = [](int64_t number) { return float(double(number) * kLaserPlace); };
    tracks.push_back({starts[i], starts[i + 1], seam, place(heights[i]), place(asides[i])});
  }
  return tracks;
}

// The rotor's azimuth is in units of 4, so that a gap of most of a turn fits, and wraps modulo 2^32.
Rows read_advances(Stream& stream, const Rows& slots, int32_t step) {
  const auto unit = stream.uint(uint32_t(), 1 << 30, "the rotor's unit");
  const size_t firings = size_t(*std::max_element(slots.begin(), slots.end())) + 1;
  const Numbers excesses = unit ? read_column(stream, firings) : Numbers(firings);
  std::vector<uint32_t> azimuths;
  uint32_t azimuth = 0;
  for (const int64_t excess : excesses) {
    azimuth += uint32_t(step / 4) + uint32_t(excess) * unit;
    azimuths.push_back(azimuth);
  }
  Rows advances(slots.size());
  for (size_t row = 1; row < slots.size(); ++row) {
    advances[row] = int32_t(azimuths[slots[row]] - azimuths[slots[row - 1]]);
  }
  return advances;
}

}  // namespace

Scan read_parameters(Stream& stream, const Tracks& tracks, Rows& advances) {
  Scan scan;
  Mount& mount = scan.mount;
  mount.scale = stream.fixed(0.f);
  expect(mount.scale > 0 && std::isfinite(mount.scale), "its range step has no size");
  const bool is_clockwise = stream.flag(false, "whether it turns clockwise");
  scan.tick = 4 * (stream.uint(0, 1 << 27, "a tick") + 1);
  const int64_t step =
      scan.tick * (stream.uint(int64_t(), std::min(3, (1 << 29) / scan.tick), "the number of ticks") + 1);
  expect(step < 1 << 30, "its azimuth step is too large");
  scan.step = int32_t(step);
  scan.pull = float(stream.uint(0, 255, "the pull")) * kFraction;
  scan.slack = float(stream.uint(0, 32, "the slack")) * kFraction;
  scan.lateral_step = float(stream.uint(0, 63, "the lateral step") + 1) * kFraction;
  scan.start = (stream.sint(0) & ((1 << kStartBits) - 1)) << (32 - kStartBits);
  for (double& coordinate : mount.origin) coordinate = read_multiple(stream, kPlace) * mount.scale;
  for (float& distance : scan.travel) distance = float(read_multiple(stream, kPlace));
  const double tilt_x = read_multiple(stream, kAngle);
  const double tilt_y = read_multiple(stream, kAngle);
  set_axes(mount, tilt_x, tilt_y, is_clockwise);
  for (float& angle : scan.sway) angle = float(read_multiple(stream, kAngle));
  scan.tracks = read_tracks(stream, tracks.starts);
  advances = read_advances(stream, tracks.slots, scan.step);
  scan.count = tracks.count();
  scan.advances = advances.data();
  return scan;
}

}  // namespace sgpc::version1
