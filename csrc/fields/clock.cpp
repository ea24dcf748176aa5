#include "fields/clock.hpp"

#include "fields/grid.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kClockSample = 1024;
constexpr size_t kFewestSteps = 32;
constexpr double kLongestPeriod = 0x1p40;
constexpr double kPeriodUnit = 0x1p-12;     // As periods are stored.
constexpr double kShortestSweep = 64;       // Pulses.
constexpr double kMostIrregularity = 0.15;  // Of a period: the median distance of a step from a multiple.

// Refines a guess of the period, from short steps to long ones.
double refine_period(const std::vector<double>& steps, double period) {
  for (const double most : {1.4, 4.5, 20.5}) {
    double time = 0;
    double periods = 0;
    for (const double step : steps) {
      if (step <= 0.6 * period || step >= most * period) continue;
      time += step;
      periods += nearest(step / period);
    }
    if (periods > 0) period = time / periods;
  }
  return period;
}

// The usual shortest of these positive steps, or 0 if the short ones do not gather around its multiples.
double find_period(std::vector<double> steps, bool must_be_regular) {
  if (steps.size() < kFewestSteps) return 0;
  const double period = refine_period(steps, quantile(steps, 8));
  std::vector<double> misses;
  for (const double step : steps) {
    if (step < kShortestSweep * period) misses.push_back(std::abs(step / period - nearest(step / period)));
  }
  const bool is_regular = !must_be_regular || (2 * misses.size() > steps.size() && median(misses) < kMostIrregularity);
  return is_regular && period < kLongestPeriod ? period : 0;
}

double code_period(Stream& stream, double period) {
  const auto units = uint64_t(period / kPeriodUnit + 0.5);
  return double(stream.uint(units, uint64_t(kLongestPeriod / kPeriodUnit), "a clock's period")) * kPeriodUnit;
}

}  // namespace

Periods find_periods(const Column& times, bool is_known_time) {
  std::vector<double> steps;
  size_t backward = 0;
  for (const size_t row : spread_rows(times.size() - 1, kClockSample)) {
    const int64_t step = minus(times[row + 1], times[row]);
    backward += step < 0;
    if (step) steps.push_back(double(magnitude(step)));
  }
  if (4 * backward > steps.size() && !is_known_time) return {};
  Periods periods{find_period(steps, !is_known_time)};
  if (10 * backward > steps.size() && periods.pulse) {
    const auto is_short = [&](double step) { return step < kShortestSweep * periods.pulse; };
    steps.erase(std::remove_if(steps.begin(), steps.end(), is_short), steps.end());
    periods.sweep = find_period(steps, true);
  }
  return periods;
}

void code_clock(Stream& stream, Column& times, Periods periods, const uint8_t* kinds, Array<int32_t>* pulses) {
  periods.pulse = code_period(stream, periods.pulse);
  periods.sweep = code_period(stream, periods.sweep);
  expect(periods.pulse >= 0.5, "a clock's period is too short");
  times[0] = stream.sint(times[0]);
  if (pulses) pulses->resize(times.size());
  SGPC_DISPATCH(walk_clock)(stream, times, periods, kinds, pulses ? pulses->data() : nullptr);
}

}  // namespace sgpc
