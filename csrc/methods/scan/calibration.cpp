#include "methods/scan/calibration.hpp"

#include "fields/column.hpp"
#include "fields/sample.hpp"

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

// How far the rotor's and the lasers' rounding may move a point, in tolerances.
constexpr double kFarError = 0.3;     // A firing's farthest.
constexpr double kUsualError = 0.08;  // One at the usual range.
constexpr double kLaserError = 0.08;  // A far one.
constexpr int kBitsOfMiss = 20;       // What a firing is taken to cost if the rotor misses it by more.

// The rotor advances by `step` plus a whole number of units. Both are in 1/256 of an Angle.
struct Rotor {
  static constexpr int kFractionBits = 8;

  int64_t step = 0, unit = 0;
  Column changes;
  double bits = 0;
};

double code_multiple(Stream& stream, double value, double unit, double largest) {
  const int64_t count = stream.sint(int64_t(nearest(within(value, largest) / unit)));
  return within(double(count) * unit, largest);
}

Pose code_pose(Stream& stream, Pose pose, double stretch) {
  for (float* shift : {&pose.shift.x, &pose.shift.y, &pose.shift.z}) {
    *shift = float(code_multiple(stream, *shift * stretch, kPlaceUnit, kLargestLength));
  }
  for (float* angle : {&pose.roll, &pose.pitch}) *angle = float(code_multiple(stream, *angle, kTiltUnit, 1));
  return pose;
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

// `reaches` and `usual_range` are in tolerances.
Rotor follow_rotor(const std::vector<int64_t>& azimuths, const std::vector<float>& reaches, double usual_range,
                   double step, double unit) {
  constexpr double kScale = 1 << Rotor::kFractionBits;
  Rotor rotor{int64_t(nearest(step * kScale)), int64_t(nearest(unit * kScale)), Column(azimuths.size() - 1)};
  double azimuth = double(azimuths[0]);
  for (size_t firing = 1; firing < azimuths.size(); ++firing) {
    azimuth += double(rotor.step) / kScale;
    const double reach = std::max(reaches[firing] / kFarError, usual_range / kUsualError) * kRadiansPerAngle;
    if (std::abs(double(azimuths[firing]) - azimuth) * reach < 1 || reaches[firing] == 0) continue;
    const double units = nearest((double(azimuths[firing]) - azimuth) / unit);
    rotor.changes[firing - 1] = int64_t(units);
    azimuth += units * double(rotor.unit) / kScale;
    if (std::abs(double(azimuths[firing]) - azimuth) * reaches[firing] * kRadiansPerAngle > 2 * kFarError)
      rotor.bits += kBitsOfMiss;
  }
  rotor.bits += estimate_column(rotor.changes);
  return rotor;
}

// Many drivers count hundredths of a degree. Otherwise the unit is as coarse as far points allow.
Rotor choose_rotor(const Sensor& sensor, double stretch, double far_range) {
  constexpr double kHundredth = kAnglesPerTurn / 36000;
  const std::vector<int64_t>& azimuths = sensor.calibration.rotor;
  std::vector<float> reaches = sensor.reaches;
  for (float& reach : reaches) reach *= float(stretch);
  std::vector<int64_t> advances{sensor.calibration.step};
  for (const uint32_t firing : Sample(azimuths.size() - 1, 64))
    advances.push_back(azimuths[firing + 1] - azimuths[firing]);
  const double usual_range = sensor.usual_range * stretch;
  const double step = sensor.calibration.step;
  const double unit = clamped(1.5 * kFarError / (far_range * kRadiansPerAngle), 64., step + 64);
  const Rotor even = follow_rotor(azimuths, reaches, usual_range, step, unit);
  const double hundredths = std::max(nearest(double(median(advances)) / kHundredth), 0.0);
  const Rotor counted = follow_rotor(azimuths, reaches, usual_range, hundredths * kHundredth, kHundredth);
  return counted.bits < even.bits ? counted : even;
}

std::vector<int64_t> code_rotor(Stream& stream, Rotor rotor, int64_t first, int firings) {
  first = stream.sint(first);
  rotor.step = stream.uint(rotor.step, int64_t{1} << 42, "the rotor's step");
  rotor.unit = stream.uint(rotor.unit, int64_t{1} << 42, "the rotor's unit");
  code_column(stream, rotor.changes, firings - 1);
  std::vector<int64_t> azimuths{within<int64_t>(first, int64_t{1} << 60)};
  uint64_t advance = 0;
  for (const int64_t change : rotor.changes) {
    advance += uint64_t(rotor.step) + uint64_t(change) * uint64_t(rotor.unit);
    azimuths.push_back(azimuths[0] + (int64_t(advance) >> Rotor::kFractionBits));
  }
  return azimuths;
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
    coded.motion = {code_pose(stream, coded.motion.speed, stretch), code_pose(stream, coded.motion.bend, stretch)};
    coded.is_timed_by_azimuth = stream.flag(coded.is_timed_by_azimuth, "how a scan is timed");
    if (coded.is_timed_by_azimuth)
      coded.midway = within<int64_t>(stream.sint(coded.midway >> kMidwayShift), int64_t{1} << 44) * (1 << kMidwayShift);
  }

  std::vector<float> reaches = sensor ? sensor->reaches : std::vector<float>{1};
  const double far_range = std::max(quantile(reaches, 85), sensor ? sensor->usual_range : 1) * stretch;
  const int angle_bits = bit_length(uint64_t(std::min(2 * kLaserError / (far_range * kRadiansPerAngle), 1e6)) / 2);
  const double angle_unit = 1 << stream.uint(angle_bits, 20, "the unit of lasers' angles");
  coded.lasers.resize(rings);
  code_lasers(stream, coded.lasers, &Laser::height, stretch, kOffsetUnit, kLargestLength);
  code_lasers(stream, coded.lasers, &Laser::aside, stretch, kOffsetUnit, kLargestLength);
  code_lasers(stream, coded.lasers, &Laser::azimuth, 1, angle_unit, INT32_MAX);
  code_lasers(stream, coded.lasers, &Laser::elevation, 1, angle_unit, INT32_MAX);

  coded.step = stream.uint(std::max(coded.step >> 10, 1) - 1, (1 << 20) - 1, "a scan's step") * 1024 + 1024;
  const Rotor rotor = sensor ? choose_rotor(*sensor, stretch, far_range) : Rotor{};
  coded.rotor = code_rotor(stream, rotor, sensor ? coded.rotor[0] : 0, firings);
  return coded;
}

}  // namespace sgpc
