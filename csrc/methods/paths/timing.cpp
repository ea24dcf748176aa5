#include "methods/paths/timing.hpp"

#include <cmath>

#include "cloud/numbers.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kSampleRows = 512;
// A beam that was silent for longer than both is likely to be on a new scan line.
constexpr int64_t kLongestGap = 50;  // Pulses.
constexpr int64_t kLongestUsualGaps = 12;

// The point before on the same beam, or the point itself if there is none.
size_t predecessor(const Predecessors& before, size_t point) {
  const size_t lag = before.lags.empty() ? 1 : before.lags[point];
  return lag <= point ? point - lag : point;
}

}  // namespace

bool are_fine_times_better(const PathContext& context, const Predecessors& before, const Array<int32_t>& axis) {
  const PointPulses clocks[] = {{context, false}, {context, true}};
  if (clocks[1].ticks_per_pulse() == 1) return false;
  double saving = 0;
  for (const uint32_t third : spread_rows(axis.size(), kSampleRows)) {
    const size_t second = predecessor(before, third);
    const size_t first = predecessor(before, second);
    if (clocks[0].ticks(second, first) <= 0 || clocks[1].ticks(second, first) <= 0) continue;
    const auto bits = [&](const PointPulses& clock) {
      const double speed = (double(axis[second]) - axis[first]) / clock.ticks(second, first);
      return rough_log2(1 + std::abs(double(axis[third]) - axis[second] - speed * clock.ticks(third, second)));
    };
    saving += bits(clocks[0]) - bits(clocks[1]);
  }
  return saving > 0;
}

int32_t usual_ticks(const PointPulses& pulses, const Predecessors& before, size_t count) {
  std::vector<int32_t> sample = {pulses.ticks_per_pulse()};
  for (const uint32_t point : spread_rows(pulses.has_times() ? count : 0, kSampleRows)) {
    const int32_t ticks = pulses.ticks(point, predecessor(before, point));
    if (ticks > 0) sample.push_back(std::min(ticks, kLargestSetting));
  }
  return median(sample);
}

int make_timings(const Raster& raster, const PointPulses& pulses, const Predecessors& before, int32_t usual_ticks,
                 Array<int32_t>& timings) {
  const int64_t gap = std::max(kLongestGap * pulses.ticks_per_pulse(), kLongestUsualGaps * usual_ticks);
  const auto longest_gap = int32_t(std::min<int64_t>(gap, INT32_MAX - 1));
  const float per_gap = 1 / float(usual_ticks);
  // The top bits of a float32, rounded.
  const auto time_of = [=](int32_t ticks) {
    const float gaps = float(ticks) * per_gap;
    return (load_unaligned<int32_t>(&gaps) + (~timing::kTime + 1) / 2) & timing::kTime;
  };
  const auto timing_of = [=](size_t point, int32_t lag, int32_t ticks) {
    const int32_t time = ticks < -longest_gap || ticks > longest_gap ? timing::kIsJump : time_of(ticks);
    return pulses.kind(point) | lag << timing::kLagShift | time;
  };

  // Fills the timings of one lane's rows after the first.
  const auto follow_one_beam = [&](size_t first, size_t end) {
    for (size_t point = first + 1; point < end; ++point) {
      timings[point] = timing_of(point, 1, pulses.has_times() ? pulses.ticks(point, point - 1) : 1);
    }
    // A jump gets the time by which its scan line took longer than the one before.
    size_t line_start = first;
    uint32_t line_ticks = 0;
    for (size_t point = first + 1; point < end; ++point) {
      if (!(timings[point] & timing::kIsJump)) continue;
      const auto ticks = uint32_t(pulses.ticks(point, line_start));
      timings[point] |= time_of(int32_t(ticks - line_ticks));
      line_start = point;
      line_ticks = ticks;
    }
  };
  int longest_lag = 1;
  const auto follow_turns = [&](size_t first, size_t end) {
    for (size_t point = first + 1; point < end; ++point) {
      int32_t lag = before.lags[point];
      // A shot follows the first return of the one before, and not a further one.
      if (!pulses.has_times() && lag > 0 && before.rounds[point - lag] == 0) lag += before.lags[point - lag];
      // A beam that has no point in this lane yet, or none lately, takes over from the row before.
      if (lag == 0 || lag > timing::kMostLag || size_t(lag) > point - first) {
        timings[point] = timing_of(point, 1, INT32_MAX);
      } else {
        const int32_t ticks = pulses.has_times() ? pulses.ticks(point, point - lag) : before.rounds[point];
        timings[point] = timing_of(point, lag, ticks);
        const bool is_further_return = !pulses.has_times() && ticks == 0;
        if (is_further_return) timings[point] &= ~timing::kAfterLast;
        longest_lag = std::max(longest_lag, lag);
      }
    }
  };
  for (size_t first = 0; first < timings.size(); first += raster.steps) {
    const size_t end = std::min(first + raster.steps, timings.size());
    timings[first] = pulses.kind(first);
    if (before.lags.empty()) {
      follow_one_beam(first, end);
    } else {
      follow_turns(first, end);
    }
  }
  return longest_lag;
}

}  // namespace sgpc
