#include "methods/scan/calibration.hpp"

#include "fields/column.hpp"
#include "fields/sample.hpp"
#include "methods/scan/rotor.hpp"

namespace sgpc {
namespace {

// Stored numbers are whole multiples of these.
constexpr double kPlaceUnit = 1. / 16;        // Tolerances, for the origin and its motion.
constexpr double kOffsetUnit = 1. / 4;        // Tolerances, for where a laser sits.
constexpr double kTiltUnit = 1. / (1 << 20);  // Radians.
constexpr int kMidwayBits = 16;               // Low bits of that angle, which are dropped.
constexpr Angle kStepUnit = 1 << 10;

// Limits that keep all that follows finite.
constexpr double kLargestLength = 1 << 24;  // Tolerances.
constexpr double kFarthestOrigin = 1.25e14;
constexpr int64_t kLargestMidway = int64_t{1} << 44;  // Units.
constexpr int kLargestStep = 1 << 20;                 // Units.
constexpr int kMostAngleBits = 20;

// Tolerances by which the rounding of a laser's angles may move a far point. A short ring is not worth as many bits.
constexpr double kLaserError = 0.08;
constexpr double kMostLaserError = 0.25;
constexpr double kLongRing = 100;   // Shots.
constexpr size_t kFarPercent = 85;  // Of the firings have no shot beyond the far range.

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
  for (size_t ring = 0; ring < lasers.size(); ++ring) {
    lasers[ring].*member = T(within(double(counts[ring]) * unit, largest));
  }
}

// In tolerances.
double far_range_of(const Sensor& sensor, double stretch) {
  std::vector<float> ranges = sensor.farthest_ranges;
  return std::max(quantile(ranges, kFarPercent), sensor.usual_range) * stretch;
}

// How many low bits the lasers' angles can do without.
int choose_angle_bits(const Sensor& sensor, double far_range) {
  const double shots = double(sensor.tracks.rows.size()) / sensor.tracks.ring_count();
  const double error = clamped(kLaserError * std::sqrt(kLongRing / shots), kLaserError, kMostLaserError);
  return bit_length(uint64_t(std::min(2 * error / (far_range * kRadiansPerAngle), 1e6)) / 2);
}

}  // namespace

Calibration code_calibration(Stream& stream, const Sensor* sensor, double tolerance, int rings, int firings) {
  Calibration coded = sensor ? sensor->calibration : Calibration{};
  Mount& mount = coded.mount;
  const double stretch = mount.scale / tolerance;  // From the sensor's lengths to tolerances.
  mount.scale = tolerance;
  mount.is_clockwise = stream.flag(mount.is_clockwise, "a sensor's sense of rotation");
  for (double* place : {&mount.origin.x, &mount.origin.y, &mount.origin.z}) {
    *place = code_multiple(stream, *place / tolerance, kPlaceUnit, kFarthestOrigin) * tolerance;
  }
  for (double& tilt : mount.tilt) tilt = code_multiple(stream, tilt, kTiltUnit / 2, 2);
  if (stream.flag(!coded.motion.is_still(), "whether a sensor moves")) {
    coded.motion = code_motion(stream, coded.motion, stretch);
    coded.is_timed_by_azimuth = stream.flag(coded.is_timed_by_azimuth, "how a scan is timed");
    if (coded.is_timed_by_azimuth) {
      coded.midway = within(stream.sint(coded.midway >> kMidwayBits), kLargestMidway) * (1 << kMidwayBits);
    }
  }

  const double far_range = sensor ? far_range_of(*sensor, stretch) : 0;
  const int angle_bits = sensor ? choose_angle_bits(*sensor, far_range) : 0;
  const double angle_unit = 1 << stream.uint(angle_bits, kMostAngleBits, "the unit of lasers' angles");
  coded.lasers.resize(rings);
  code_lasers(stream, coded.lasers, &Laser::height, stretch, kOffsetUnit, kLargestLength);
  code_lasers(stream, coded.lasers, &Laser::aside, stretch, kOffsetUnit, kLargestLength);
  code_lasers(stream, coded.lasers, &Laser::azimuth, 1, angle_unit, INT32_MAX);
  code_lasers(stream, coded.lasers, &Laser::elevation, 1, angle_unit, INT32_MAX);

  const int step_units = std::max(coded.step / kStepUnit, 1);
  coded.step = (stream.uint(step_units - 1, kLargestStep - 1, "a scan's step") + 1) * kStepUnit;
  coded.rotor = code_rotor(stream, sensor, stretch, far_range, firings);
  return coded;
}

}  // namespace sgpc
