#include "methods/scan/precision.hpp"

#include "fields/field.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr double kFinestShare = 1. / 20000;  // Of the usual range: the finest tolerance at which a scan pays.
constexpr double kFinestSteps = 2.5;         // Of the storable coordinates. Likewise.
constexpr double kHalfDiagonal = 0.8661;     // Of a cube: how far rounding to storable coordinates may move a point.
constexpr float kWidestRatio = 1 << 20;      // Of one tolerance to the tightest.

constexpr float kRangeShare = 0.96f;   // Of the tolerance. What is left lets a correction put any direction right.
constexpr float kFraction = 1.f / 64;  // The unit of the smoothing, and of a step for the biases.
constexpr float kLongestStep = 1e6f;
constexpr int kLargestPull = 255;  // Fractions, as are the next two.
constexpr int kLargestSlack = 32;
constexpr int64_t kLargestBias = 64;

// The encoder's slack, in steps, grows with the share of the rounding error that smoothing takes away.
constexpr float kSlackOfGain = 1.2f;
constexpr float kSlackMargin = 0.04f;
constexpr float kMostSlack = 0.3f;
constexpr float kUsefulSlack = 0.1f;  // From here on, smoothing is worth more than steps of whole units.
constexpr float kMostPull = 3;
constexpr float kWorthWholeUnits = 1.02f;  // How many times longer they must make a step.
constexpr size_t kTrialRuns = 24;
constexpr size_t kTrialRun = 256;
constexpr size_t kCheckedShots = 3000;
constexpr size_t kMostPastBound = 1;  // Of those. Each is stored exactly, in about 100 bits.

// As much slack as smoothing repays, on a few runs of ranges.
Smoothing fit_smoothing(const Array<float>& ranges) {
  constexpr float kTrialStep = 1.5f;
  std::vector<float> errors, pulls;
  int32_t steps[kTrialRun];
  float smoothed[kTrialRun];
  const auto smooth = SGPC_DISPATCH(smooth_ranges);
  const size_t stride = std::max(ranges.size() / kTrialRuns, 4 * kTrialRun);
  for (size_t first = 0; first + kTrialRun <= ranges.size(); first += stride) {
    const auto in_steps = [&](size_t i) {
      return std::min(ranges[first + i] * (1 / kTrialStep), float(kLongestRange));
    };
    for (size_t i = 0; i < kTrialRun; ++i) steps[i] = int32_t(in_steps(i) + 0.5f);
    smooth({1, 1}, steps, kTrialRun, smoothed);
    for (size_t i = 0; i < kTrialRun; ++i) {
      errors.push_back(in_steps(i) - float(steps[i]));
      pulls.push_back(smoothed[i] - float(steps[i]));
    }
  }
  float product = 0;
  float square = 1e-9f;
  for (size_t i = 0; i < errors.size(); ++i) {
    product += errors[i] * pulls[i];
    square += pulls[i] * pulls[i];
  }
  const float pull = product / square;
  float before = 1e-9f;
  float after = 1e-9f;
  for (size_t i = 0; i < errors.size(); ++i) {
    before += std::abs(errors[i]);
    after += std::abs(errors[i] - pull * pulls[i]);
  }
  const float slack = std::min(kSlackOfGain * (1 - after / before) - kSlackMargin, kMostSlack);
  return pull > 0 && pull < kMostPull && slack > 0 ? Smoothing{pull, slack} : Smoothing{};
}

float bias_of(float phase, float step) { return nearest(phase / (step * kFraction)) * kFraction * step; }

// A step of n units need only reach from the first of them to the last, so it may be a unit longer than any other.
std::optional<RangeSteps> whole_units(const Precision& precision, const Tracks& shots, const Array<float>& ranges,
                                      const RangeUnit& unit, float shortest) {
  const int units = precision.is_exact() ? 1 : int(std::min(2 * kRangeShare / unit.size, 1e3f)) + 1;
  RangeSteps steps{float(units) * unit.size, {}, {}};
  if (steps.step < shortest || steps.step >= kLongestStep) return std::nullopt;
  for (const float phase : unit.phases) {
    steps.biases.push_back(bias_of(phase + (units % 2 ? 0 : unit.size / 2), steps.step));
  }
  size_t past_bound = 0;
  int ring = 0;
  for (const int32_t entry : spread_rows(ranges.size(), precision.is_exact() ? 0 : kCheckedShots)) {
    while (entry >= shots.starts[ring + 1]) ++ring;
    const float count = (ranges[entry] - steps.biases[ring]) / steps.step;
    past_bound += std::abs(count - nearest(count)) * steps.step > kRangeShare;
  }
  return past_bound <= kMostPastBound ? std::optional(steps) : std::nullopt;
}

RangeSteps choose_steps(const Precision& precision, const Tracks& shots, const Array<float>& ranges,
                        const RangeUnit& unit) {
  const Smoothing fitted = precision.has_one_group() && !precision.is_exact() ? fit_smoothing(ranges) : Smoothing{};
  const Smoothing smoothing{nearest(fitted.pull / kFraction) * kFraction,
                            nearest(fitted.slack / kFraction) * kFraction};
  const RangeSteps plain{kRangeShare / (0.5f + smoothing.slack), std::vector<float>(shots.ring_count()), smoothing};
  if (unit.tenths == 0 || !precision.has_one_group() || smoothing.slack >= kUsefulSlack) return plain;
  return whole_units(precision, shots, ranges, unit, kWorthWholeUnits * plain.step).value_or(plain);
}

// A tolerance that is too fine to save anything makes its group exact.
Precision choose_precision(const ScanSource& source, const Cloud& cloud) {
  const double step = resolution(source.points, cloud);
  const double usual_range = source.sensor.usual_range * source.sensor.calibration.mount.scale;
  const double finest = kFinestShare * usual_range;
  Precision precision;
  std::vector<double> tolerances;
  for (const double asked : source.tolerances) {
    const double left = std::min(asked - kHalfDiagonal * step, usual_range);
    const bool is_exact = 2 * left < std::max(finest, kFinestSteps * step);
    precision.groups.push_back({1, is_exact});
    tolerances.push_back(is_exact ? std::max({finest, step, own_step(cloud.points[0], cloud.count)}) : left);
  }
  precision.tightest = clamped(*std::min_element(tolerances.begin(), tolerances.end()), 2e-30, 5e29);
  for (size_t i = 0; i < tolerances.size(); ++i) {
    precision.groups[i].tolerance = float(clamped<double>(tolerances[i] / precision.tightest, 1, kWidestRatio));
  }
  return precision;
}

}  // namespace

Precision code_precision(Stream& stream, const ScanSource* source, const Cloud& cloud) {
  Precision precision = source ? choose_precision(*source, cloud) : Precision{};
  precision.tightest = stream.fixed(float(precision.tightest));
  expect(precision.tightest > 1e-30 && precision.tightest < 1e30, "a scan's unit has no size");
  const size_t count = stream.uint(precision.groups.size() - 1, kMostShotGroups - 1, "the number of tolerances") + 1;
  precision.groups.resize(count);
  for (Precision::Group& group : precision.groups) {
    group.is_exact = stream.flag(group.is_exact, "whether a scan is exact");
    group.tolerance = precision.has_one_group() ? 1 : stream.fixed(group.tolerance);
    expect(group.tolerance >= 1 && group.tolerance <= kWidestRatio, "a scan's tolerance has no size");
  }
  return precision;
}

RangeSteps code_range_steps(Stream& stream, const Precision& precision, const Tracks& shots, const Array<float>& ranges,
                            const RangeUnit& unit) {
  RangeSteps steps = stream.is_writing() ? choose_steps(precision, shots, ranges, unit) : RangeSteps{};
  steps.step = stream.fixed(steps.step);
  expect(steps.step >= 1 && steps.step < kLongestStep, "a scan's range step has no size");
  Smoothing& smoothing = steps.smoothing;
  smoothing.pull =
      float(stream.uint(int(smoothing.pull / kFraction), kLargestPull, "the pull of a scan's smoothing")) * kFraction;
  smoothing.slack =
      float(stream.uint(int(smoothing.slack / kFraction), kLargestSlack, "the slack of a scan's smoothing")) *
      kFraction;
  Column biases;
  for (const float bias : steps.biases) biases.push_back(int64_t(nearest(bias / (steps.step * kFraction))));
  code_column(stream, biases, shots.ring_count());
  steps.biases.clear();
  for (const int64_t bias : biases) steps.biases.push_back(float(within(bias, kLargestBias)) * kFraction * steps.step);
  return steps;
}

}  // namespace sgpc
