#include "methods/scan/calibration.hpp"

#include "fields/column.hpp"
#include "fields/sample.hpp"
#include "methods/scan/rotor.hpp"

namespace sgpc {
namespace {

// Stored numbers are whole multiples of these.
constexpr double kPlaceUnit = 1. / 16;  // Tolerances.
constexpr double kOffsetUnit = 1. / 4;
constexpr double kTiltUnit = 1. / (1 << 20);
constexpr int kMidwayShift = 16;

// Limits that keep all that follows finite.
constexpr double kLargestLength = 1 << 24;  // Tolerances.
constexpr double kFarthestOrigin = 4e15;

constexpr double kLaserError = 0.08;  // Tolerances by which the rounding of a laser's angles may move a far point.

constexpr double kLongRing = 100;  // Shots. A shorter ring is not worth as many bits.
constexpr double kMostLaserError = 0.25;

double code_multiple(Stream& stream, double value, double unit, double largest) {
  const int64_t count = stream.sint(int64_t(nearest(within(value, largest) / unit)));
  return within(double(count) * unit, largest);
}

Motion code_motion(Stream& stream, Motion motion, double stretch) {
  for (float* shift : {&motion.shift.x, &motion.shift.y, &motion.shift.z}) {
    *shift = float(code_multiple(stream, *shift * stretch, kPlaceUnit, kLargestLength));
  }
  for (float* angle : {&motion.roll, &motion.pitch}) *angle = float(code_multiple(stream, *angle, kTiltUnit, 1));
  return motion;
}

// One of each laser's numbers, as multiples of `unit`.
template <class T>
void code_lasers(Stream& stream, std::vector<Laser>& lasers, T Laser::*member, double stretch, double unit,
                 double largest) {
  Column counts;
  for (const Laser& laser : lasers) counts.push_back(int64_t(nearest(within(laser.*member * stretch, largest) / unit)));
  code_column(stream, counts, lasers.size());
  for (size_t ring = 0; ring < lasers.size(); ++ring)
    lasers[ring].*member = T(within(double(counts[ring]) * unit, largest));
}

}  // namespace

Calibration code_calibration(Stream& stream, const Sensor* sensor, double tolerance, int rings, int firings) {
  Calibration coded = sensor ? sensor->calibration : Calibration{};
  Mount& mount = coded.mount;
  const double scale = tolerance;
  const double stretch = mount.scale / scale;
  mount.scale = scale;
  mount.is_clockwise = stream.flag(mount.is_clockwise, "a sensor's sense of rotation");
  for (double* place : {&mount.origin.x, &mount.origin.y, &mount.origin.z}) {
    *place = code_multiple(stream, *place / scale, kPlaceUnit, kFarthestOrigin * kPlaceUnit / 2) * scale;
  }
  for (double& tilt : mount.tilt) tilt = code_multiple(stream, tilt, kTiltUnit / 2, 2);
  if (stream.flag(!coded.motion.is_still(), "whether a sensor moves")) {
    coded.motion = code_motion(stream, coded.motion, stretch);
    coded.is_timed_by_azimuth = stream.flag(coded.is_timed_by_azimuth, "how a scan is timed");
    if (coded.is_timed_by_azimuth)
      coded.midway = within<int64_t>(stream.sint(coded.midway >> kMidwayShift), int64_t{1} << 44) * (1 << kMidwayShift);
  }

  std::vector<float> reaches = sensor ? sensor->reaches : std::vector<float>{1};
  const double far_range = std::max(quantile(reaches, 85), sensor ? sensor->usual_range : 1) * stretch;
  const double shots = sensor ? double(sensor->tracks.rows.size()) / rings : 1;
  const double error = clamped(kLaserError * std::sqrt(kLongRing / shots), kLaserError, kMostLaserError);
  const int angle_bits = bit_length(uint64_t(std::min(2 * error / (far_range * kRadiansPerAngle), 1e6)) / 2);
  const double angle_unit = 1 << stream.uint(angle_bits, 20, "the unit of lasers' angles");
  coded.lasers.resize(rings);
  code_lasers(stream, coded.lasers, &Laser::height, stretch, kOffsetUnit, kLargestLength);
  code_lasers(stream, coded.lasers, &Laser::aside, stretch, kOffsetUnit, kLargestLength);
  code_lasers(stream, coded.lasers, &Laser::azimuth, 1, angle_unit, INT32_MAX);
  code_lasers(stream, coded.lasers, &Laser::elevation, 1, angle_unit, INT32_MAX);

  coded.step = stream.uint(std::max(coded.step >> 10, 1) - 1, (1 << 20) - 1, "a scan's step") * 1024 + 1024;
  coded.rotor = code_rotor(stream, sensor, stretch, far_range, firings);
  return coded;
}

}  // namespace sgpc
