#include "fields/clock.hpp"

#include <numeric>

#include "fields/grid.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kClockSample = 1024;
constexpr size_t kFewestSteps = 32;
constexpr size_t kShortStepPercentile = 8;  // The first guess of the period.
constexpr double kLongestPeriod = 0x1p40;
constexpr double kPeriodUnit = 0x1p-20;     // As periods are stored.
constexpr double kShortestStep = 0.6;       // Pulses.
constexpr double kLongestStep = 64;         // Pulses.
constexpr double kMostIrregularity = 0.15;  // Of a period: the median distance of a step from a multiple.

// Refines a guess of the period, from steps of one period, then of up to 4, and then of up to 20.
double refine_period(const std::vector<double>& steps, double period) {
  for (const double most : {1.4, 4.5, 20.5}) {
    double time = 0;
    double periods = 0;
    for (const double step : steps) {
      if (step <= kShortestStep * period || step >= most * period) continue;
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
  const double period = refine_period(steps, quantile(steps, kShortStepPercentile));
  std::vector<double> misses;
  for (const double step : steps) {
    if (step < kLongestStep * period) misses.push_back(std::abs(step / period - nearest(step / period)));
  }
  const bool is_regular = !must_be_regular || (2 * misses.size() > steps.size() && median(misses) < kMostIrregularity);
  return is_regular && period < kLongestPeriod ? period : 0;
}

// If the steps of one pulse fall into narrow clusters that lie far apart, the distance that those are multiples of.
double find_tick(std::vector<double> steps, double pulse) {
  constexpr double kClusterWidth = 3;  // What rounding a few times leaves.
  constexpr double kShortestTick = 12;
  constexpr size_t kFewestInCluster = 4;
  constexpr size_t kLeastPercentOnTick = 70;
  constexpr size_t kMostClusters = 32;
  const auto is_several_pulses = [&](double step) { return step > 1.5 * pulse; };
  steps.erase(std::remove_if(steps.begin(), steps.end(), is_several_pulses), steps.end());
  std::sort(steps.begin(), steps.end());
  double tick = pulse;
  double last_centre = 0;
  for (auto begin = steps.begin(), end = begin; begin != steps.end(); begin = end) {
    end = std::adjacent_find(begin, steps.end(), [](double a, double b) { return b - a > kClusterWidth; });
    if (end != steps.end()) ++end;
    if (size_t(end - begin) < kFewestInCluster + steps.size() / kMostClusters) continue;
    const double centre = std::accumulate(begin, end, 0.) / double(end - begin);
    if (last_centre) tick = std::min(tick, centre - last_centre);
    last_centre = centre;
  }
  if (tick < kShortestTick || tick > pulse / 2) return 0;
  tick = last_centre / nearest(last_centre / tick);
  const auto is_on_tick = [&](double step) { return std::abs(step - tick * nearest(step / tick)) < kClusterWidth; };
  const size_t on_tick = std::count_if(steps.begin(), steps.end(), is_on_tick);
  return 100 * on_tick > kLeastPercentOnTick * steps.size() ? tick : 0;
}

Column count_ticks(const Column& times, double tick) {
  Column ticks(times.size());
  const double rate = 1 / tick;
  for (size_t row = 1; row < times.size(); ++row) {
    ticks[row] = plus(ticks[row - 1], nearest_integer(double(minus(times[row], times[row - 1])) * rate));
  }
  return ticks;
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
  const bool often_goes_back = 4 * backward > steps.size();
  if (often_goes_back && !is_known_time) return {};
  const double pulse = find_period(steps, !is_known_time);
  return {pulse, pulse ? find_tick(std::move(steps), pulse) : 0};
}

void code_clock(Stream& stream, Column& times, Periods periods, const uint8_t* context_ids, ClockReadings* readings) {
  const double pulse = code_period(stream, periods.pulse);
  const double tick = code_period(stream, periods.tick);
  expect(pulse >= 0.5 && (tick == 0 || (tick >= 1 && tick <= pulse)), "a clock's period is too short");
  times[0] = stream.sint(times[0]);
  if (readings) readings->pulses.resize(times.size());
  int32_t* const pulses = readings ? readings->pulses.data() : nullptr;
  if (tick == 0) {
    SGPC_DISPATCH(walk_pulses)(stream, times, pulse, context_ids, pulses);
  } else {
    Column ticks = stream.is_writing() ? count_ticks(times, tick) : Column(times.size());
    SGPC_DISPATCH(walk_pulses)(stream, ticks, pulse / tick, context_ids, pulses);
    SGPC_DISPATCH(walk_ticks)(stream, times, tick, ticks);
  }
  if (!readings) return;
  readings->ticks.resize(times.size());
  SGPC_DISPATCH(read_clock)(times, pulse / kTicksOfPulse, readings->ticks.data());
}

}  // namespace sgpc
