#include "methods/paths/cues.hpp"

#include <cmath>
#include <utility>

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
  for (const uint32_t third : Sample(axis.size(), kSampleRows)) {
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
  for (const uint32_t point : Sample(pulses.has_times() ? count : 0, kSampleRows)) {
    const int32_t ticks = pulses.ticks(point, predecessor(before, point));
    if (ticks > 0) sample.push_back(std::min(ticks, cue::kMostTicks));
  }
  return median(sample);
}

int make_cues(const Raster& raster, const PointPulses& pulses, const Predecessors& before, int32_t usual_ticks,
              Array<int32_t>& cues) {
  const int64_t gap = std::max(kLongestGap * pulses.ticks_per_pulse(), kLongestUsualGaps * usual_ticks);
  const auto longest_gap = int32_t(std::min<int64_t>(gap, cue::kMostTicks));
  const auto cue_of = [&](size_t point, int32_t lag, int32_t ticks) {
    const bool is_jump = ticks < -longest_gap || ticks > longest_gap;
    return pulses.kind(point) | lag << cue::kLagShift | (is_jump ? cue::kIsJump : ticks * (1 << cue::kTicksShift));
  };
  int longest_lag = 1;
  for (size_t first = 0; first < cues.size(); first += raster.steps) {
    const size_t end = std::min(first + raster.steps, cues.size());
    cues[first] = pulses.kind(first);
    if (before.lags.empty()) {
      size_t line_start = first;
      int64_t line_ticks = 0;
      for (size_t point = first + 1; point < end; ++point) {
        cues[point] = cue_of(point, 1, pulses.has_times() ? pulses.ticks(point, point - 1) : 1);
        if (!(cues[point] & cue::kIsJump)) continue;
        const int64_t ticks = pulses.ticks(point, std::exchange(line_start, point));
        const int64_t longer = ticks - std::exchange(line_ticks, ticks);
        cues[point] |= int32_t(within<int64_t>(longer, cue::kMostTicks)) * (1 << cue::kTicksShift);
      }
      continue;
    }
    for (size_t point = first + 1; point < end; ++point) {
      const int32_t lag = before.lags[point];
      // A beam that has no point in this lane yet, or none lately, takes over from the row before.
      if (lag == 0 || lag > cue::kMostLag || size_t(lag) > point - first) {
        cues[point] = cue_of(point, 1, INT32_MAX);
      } else {
        cues[point] = cue_of(point, lag, pulses.has_times() ? pulses.ticks(point, point - lag) : before.rounds[point]);
        longest_lag = std::max(longest_lag, lag);
      }
    }
  }
  return longest_lag;
}

}  // namespace sgpc
