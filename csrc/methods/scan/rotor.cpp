#include "methods/scan/rotor.hpp"

#include "fields/column.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

// How far the rotor's rounding may move a point, in tolerances.
constexpr double kFarError = 0.3;     // A firing's farthest.
constexpr double kUsualError = 0.08;  // One at the usual range, if a firing has kUsualShots. With fewer, more.
constexpr double kUsualShots = 48;
constexpr int kBitsOfMiss = 20;    // What a firing is taken to cost if the rotor misses it by twice as much.
constexpr int kFewBits = 64;       // A rotor that costs less is taken at once.
constexpr double kLeastUnit = 64;  // As an `Angle`.
constexpr size_t kStepSample = 128;

constexpr int kFractionBits = 8;
constexpr int64_t kLargestAzimuth = int64_t{1} << 60;
constexpr int64_t kLargestStep = int64_t{1} << 42;

// The rotor advances by `step` plus a whole number of units. Both have kFractionBits.
struct Rotor {
  int64_t step = 0, unit = 0;
  Column changes;
  double bits = 0;
};

// Changes the azimuth only where it would otherwise be too far off.
Rotor follow_rotor(const Sensor& sensor, double stretch, double step, double unit) {
  constexpr double kScale = 1 << kFractionBits;
  const std::vector<int64_t>& azimuths = sensor.calibration.rotor;
  const double shots = double(sensor.tracks.rows.size()) / double(azimuths.size());
  const double usual_reach = sensor.usual_range / std::min(kUsualError * std::sqrt(kUsualShots / shots), kFarError);
  Rotor rotor{int64_t(nearest(step * kScale)), int64_t(nearest(unit * kScale)), Column(azimuths.size() - 1)};
  double azimuth = double(azimuths[0]);
  double last_units = 0;
  for (size_t firing = 1; firing < azimuths.size(); ++firing) {
    azimuth += double(rotor.step) / kScale;
    const double reach = sensor.farthest_ranges[firing] / kFarError;
    const double allowed = 1 / (std::max(reach, usual_reach) * stretch * kRadiansPerAngle);
    const double miss = double(azimuths[firing]) - azimuth;
    if (std::abs(miss) < allowed || reach == 0) continue;
    const double units = std::abs(miss - last_units * unit) < allowed ? last_units : nearest(miss / unit);
    rotor.changes[firing - 1] = int64_t(units);
    azimuth += units * double(rotor.unit) / kScale;
    if (std::abs(units) > 1) last_units = units;
    if (std::abs(miss - units * unit) * reach * stretch * kRadiansPerAngle > 2) rotor.bits += kBitsOfMiss;
  }
  Stream trial;
  code_column(trial, rotor.changes, rotor.changes.size());
  rotor.bits += 8. * double(trial.written().size());
  return rotor;
}

// Many drivers count hundredths of a degree. Otherwise the unit is as coarse as far points allow.
Rotor choose_rotor(const Sensor& sensor, double stretch, double far_range) {
  constexpr double kHundredth = kAnglesPerTurn / 36000;
  const std::vector<int64_t>& azimuths = sensor.calibration.rotor;
  std::vector<int64_t> advances{sensor.calibration.step};
  for (const uint32_t firing : spread_rows(azimuths.size() - 1, kStepSample)) {
    advances.push_back(azimuths[firing + 1] - azimuths[firing]);
  }
  const double step = sensor.calibration.step;
  const double unit = clamped(1.5 * kFarError / (far_range * kRadiansPerAngle), kLeastUnit, step + kLeastUnit);
  const Rotor even = follow_rotor(sensor, stretch, step, unit);
  if (even.bits < kFewBits) return even;
  const double hundredths = std::max(nearest(double(median(advances)) / kHundredth), 0.0);
  const Rotor counted = follow_rotor(sensor, stretch, hundredths * kHundredth, kHundredth);
  return counted.bits < even.bits ? counted : even;
}

}  // namespace

std::vector<int64_t> code_rotor(Stream& stream, const Sensor* sensor, double stretch, double far_range, int firings) {
  Rotor rotor = sensor ? choose_rotor(*sensor, stretch, far_range) : Rotor{0, 0, Column(firings - 1)};
  const int64_t first = within(stream.sint(sensor ? sensor->calibration.rotor[0] : 0), kLargestAzimuth);
  rotor.step = stream.uint(rotor.step, kLargestStep, "the rotor's step");
  const bool is_even = std::all_of(rotor.changes.begin(), rotor.changes.end(), [](int64_t change) { return !change; });
  rotor.unit = stream.uint(is_even ? 0 : rotor.unit, kLargestStep, "the rotor's unit");
  if (rotor.unit) code_column(stream, rotor.changes, firings - 1);
  std::vector<int64_t> azimuths{first};
  uint64_t advance = 0;
  for (const int64_t change : rotor.changes) {
    advance += uint64_t(rotor.step) + uint64_t(change) * uint64_t(rotor.unit);
    azimuths.push_back(first + (int64_t(advance) >> kFractionBits));
  }
  return azimuths;
}

}  // namespace sgpc
