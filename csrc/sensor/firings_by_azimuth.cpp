// The firings of rows that come ring by ring. Azimuths are counted in bins, a sixteenth of a step each.
// A *mark* is the bin of a firing. The fullest ring gives the first marks, each ring is shifted to where it matches
// them best, and the peaks of all the rings together are the firings.
#include <algorithm>

#include "fields/sample.hpp"
#include "sensor/firings.hpp"

namespace sgpc {
namespace {

constexpr int kBinsInStep = 16;
constexpr Angle kWidestOffset = degrees(19);  // Between two lasers.
constexpr int kMostReach = 4096;              // The same in bins, for sensors with fine steps.
constexpr int kMostBins = 1 << 22;
constexpr size_t kMatchedShots = 160;  // Of each ring.
// Of a shot that lies so many bins from a firing. The first bins are mostly noise.
constexpr uint8_t kCosts[] = {0, 1, 2, 7, 12, 15};
constexpr int kCostReach = std::size(kCosts);
constexpr int kLeastApart = 5;                      // Bins between two firings.
constexpr float kSkippedStep = 1.55f;               // Steps. A longer gap between two marks has lost a firing.
constexpr float kLongestStep = 1.7f * kBinsInStep;  // Bins, of the gaps that count toward the mean step.
constexpr int kBinsOfCost = 256;  // Of matches that are about as good, the nearest wins: so many bins cost 1.
constexpr int kShiftBits = 14;    // That hold a shift, below its cost.
constexpr int kFaintPeak = 6;     // A peak this many times lower than one beside it is noise.

// `marks` with even steps wherever they are more than a step and a half apart, from 0 to `end`.
std::vector<int32_t> without_gaps(const std::vector<int32_t>& marks, float step, int32_t end) {
  std::vector<int32_t> filled;
  for (int back = int(float(marks[0]) / step); back > 0; --back) {
    filled.push_back(marks[0] - int32_t(float(back) * step));
  }
  for (size_t i = 0; i + 1 < marks.size(); ++i) {
    const auto gap = float(marks[i + 1] - marks[i]);
    filled.push_back(marks[i]);
    if (gap < kSkippedStep * step) continue;
    const float steps = nearest(gap / step);
    for (float part = 1; part < steps; ++part) filled.push_back(marks[i] + int32_t(nearest(gap * part / steps)));
  }
  for (float mark = float(marks.back()); mark < float(end); mark += step) filled.push_back(int32_t(mark));
  return filled;
}

// For each bin, the nearest of `marks`.
Array<int32_t> nearest_marks(const std::vector<int32_t>& marks, int32_t end) {
  Array<int32_t> nearest(end);
  int32_t bin = 0;
  for (size_t i = 0; i < marks.size(); ++i) {
    const int32_t last = i + 1 < marks.size() ? (marks[i] + marks[i + 1]) / 2 : end - 1;
    for (; bin <= last; ++bin) nearest[bin] = int32_t(i);
  }
  return nearest;
}

struct Ring {
  const int32_t* bins;
  const float* ranges;
  int32_t count;
};

// The ring's distinct azimuths, and the mean step between those that follow each other.
std::vector<int32_t> marks_of(const Ring& ring, float near, float& step) {
  std::vector<int32_t> marks;
  float sum = kBinsInStep;
  float steps = 1;
  for (int32_t i = 0; i < ring.count; ++i) {
    const int32_t gap = marks.empty() ? INT32_MAX : ring.bins[i] - marks.back();
    if (ring.ranges[i] < near || gap < kLeastApart) continue;
    marks.push_back(ring.bins[i]);
    sum += gap < kLongestStep ? float(gap) : 0;
    steps += gap < kLongestStep;
  }
  step = sum / steps;
  return marks;
}

// Shots at both ends of unusual steps, which tell most about a match, or else any.
std::vector<int32_t> distinctive_bins(const Ring& ring, float near) {
  std::vector<int32_t> odd_shots(ring.count + 1);
  size_t count = 0;
  for (int32_t i = 1; i < ring.count; ++i) {
    const int32_t oddness = std::abs(ring.bins[i] - ring.bins[i - 1] - kBinsInStep);
    odd_shots[count] = i;
    count += int{oddness > 1} & (oddness < 3 * kBinsInStep / 4) & (ring.ranges[i] > near);
  }
  const bool is_even = count < kMatchedShots / 8;
  std::vector<int32_t> chosen;
  for (const uint32_t i : spread_rows(is_even ? ring.count : count, is_even ? kMatchedShots / 4 : kMatchedShots / 2)) {
    if (is_even && ring.ranges[i] > 0) chosen.push_back(ring.bins[i]);
    if (!is_even) chosen.insert(chosen.end(), {ring.bins[odd_shots[i] - 1], ring.bins[odd_shots[i]]});
  }
  return chosen;
}

// The middles of the clusters in a histogram.
std::vector<int32_t> peaks_of(const Array<int32_t>& counts) {
  const auto end = int32_t(counts.size());
  Array<int32_t> smoothed(end);
  for (int32_t bin = 2; bin + 2 < end; ++bin) {
    smoothed[bin] = counts[bin - 2] + counts[bin + 2] + 2 * (counts[bin - 1] + counts[bin + 1]) + 3 * counts[bin];
  }
  std::vector<int32_t> peaks;
  for (int32_t bin = 2; bin + 2 < end; ++bin) {
    if (smoothed[bin] <= smoothed[bin - 1] || smoothed[bin] < smoothed[bin + 1]) continue;
    const int32_t apart = peaks.empty() ? end : bin - peaks.back();
    const int ratio = apart < kLeastApart ? 1 : apart < 3 * kBinsInStep / 4 ? kFaintPeak : 0;
    if (ratio && smoothed[bin] * ratio <= smoothed[peaks.back()]) continue;
    if (ratio && smoothed[bin] > smoothed[peaks.back()] * ratio) peaks.pop_back();
    peaks.push_back(bin);
  }
  return peaks;
}

}  // namespace

void find_firings_by_azimuth(const Measurements& measured, const Array<float>& times, Tracks& tracks) {
  const float bins_in_turn = float(kAnglesPerTurn * kBinsInStep / measured.step);
  const int reach = std::min(int(int64_t{kWidestOffset} * kBinsInStep / measured.step) / 32 * 32 + 32, kMostReach);
  Array<int32_t>& bins = tracks.firings;
  const float span = std::min(kMostTurns * bins_in_turn, float(kMostBins));
  const int32_t end = int32_t(span) + 2 * reach + 1;
  for (size_t i = 0; i < times.size(); ++i) {
    bins[i] = reach + int32_t(clamped(times[i] * bins_in_turn + span / 2, 0.f, span));
  }

  std::vector<Ring> rings;
  size_t fullest = 0;
  ptrdiff_t most = -1;
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    const int32_t first = tracks.starts[ring];
    rings.push_back({bins.data() + first, measured.shots.ranges.data() + first, tracks.starts[ring + 1] - first});
    const auto is_far = [near = measured.near](float range) { return range > near; };
    const ptrdiff_t count = std::count_if(rings[ring].ranges, rings[ring].ranges + rings[ring].count, is_far);
    if (count > most) fullest = ring;
    most = std::max(most, count);
  }
  float step;
  std::vector<int32_t> marks = marks_of(rings[fullest], measured.near, step);
  if (marks.empty()) marks.push_back(reach);
  marks = without_gaps(marks, step, end);
  std::vector<uint8_t> costs(end + kCostReach, kCosts[kCostReach - 1]);
  for (const int32_t mark : marks) {
    for (int32_t bin = std::max(mark - kCostReach + 1, 0); bin < mark + kCostReach; ++bin) {
      costs[bin] = std::min(costs[bin], kCosts[std::abs(bin - mark)]);
    }
  }

  Array<int32_t> counts(end);
  std::vector<uint16_t> sums(2 * reach);
  const auto sum = SGPC_DISPATCH(sum_costs);
  for (int number = 0; number < tracks.ring_count(); ++number) {
    const Ring& ring = rings[number];
    std::vector<int32_t> starts = distinctive_bins(ring, measured.near);
    for (int32_t& start : starts) start -= reach;
    sum(costs.data(), starts.data(), starts.size(), sums.size(), sums.data());
    int32_t best = INT32_MAX;
    for (int i = 0; i < 2 * reach; ++i) {
      best = std::min(best, (sums[i] + std::abs(i - reach) / kBinsOfCost) << kShiftBits | i);
    }
    const int shift = (best & ((1 << kShiftBits) - 1)) - reach;
    int32_t* own = bins.data() + tracks.starts[number];
    for (int32_t i = 0; i < ring.count; ++i) {
      own[i] += shift;
      counts[own[i]] += ring.ranges[i] > measured.near;
    }
  }
  marks = peaks_of(counts);
  if (marks.empty()) marks.push_back(reach);
  const Array<int32_t> firing_of_bin = nearest_marks(without_gaps(marks, step, end), end);
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    const int32_t first = tracks.starts[ring];
    for (int32_t entry = first; entry < tracks.starts[ring + 1]; ++entry) {
      const bool is_missed = measured.shots.ranges[entry] == 0 && entry > first;
      bins[entry] = is_missed ? bins[entry - 1] + 1 : firing_of_bin[bins[entry]];
    }
  }
}

}  // namespace sgpc
