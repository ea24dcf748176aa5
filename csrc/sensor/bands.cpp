// The lasers of rows that come firing by firing, from the bands of elevation that they lie in.
#include <algorithm>

#include "fields/sample.hpp"
#include "sensor/lasers.hpp"
#include "sensor/motion.hpp"

namespace sgpc {
namespace {

constexpr int kBinShift = 18;  // A bin of elevation is 0.022 degrees.
constexpr int kMarginBins = 24;
constexpr int kBins = (1 << (31 - kBinShift)) + 2 * kMarginBins;
constexpr int kPeakReach = 3;                // Bins. Lasers are farther apart.
constexpr int kSlopeReach = 20;              // Bins. A blurred band has false peaks on its slopes, up to this far out.
constexpr size_t kRowsOfPeak = 20000;        // A peak holds more than one in so many rows,
constexpr size_t kRowsOfBlurredPeak = 4000;  // and a blurred one stands out from its slopes by one in so many.
constexpr double kSharp = 0.98;              // Of the rows lie in bands.
constexpr double kBlurred = 0.5;             // With fewer, there are no bands.
constexpr float kOffBand = 0.01f;  // Of the near range. A near row that is farther from its band has no known laser.
constexpr size_t kFollowedPairs = 500;
constexpr int kLongestChain = 8;  // Firings over which a beam is followed.

int bin_of(Angle elevation) { return (within(elevation, 1 << 30) >> kBinShift) + kBins / 2; }

struct Bands {
  std::vector<int> peaks;
  double sharpness = 0;
};

// Of the rows beyond a range.
Bands find_bands(const View& view, float nearest_range, bool is_blurred) {
  std::vector<int32_t> counts(kBins);
  const auto& [ranges, azimuths, elevations] = view.shots();
  for (size_t row = 0; row < view.size(); ++row) counts[bin_of(elevations[row])] += ranges[row] > nearest_range;
  const auto smoothed = [&](int bin) { return counts[bin - 1] + 2 * counts[bin] + counts[bin + 1]; };
  Bands bands;
  double total = 1e-9;
  for (int bin = kMarginBins; bin <= kBins - kMarginBins; ++bin) {
    total += counts[bin];
    if (counts[bin] == 0) continue;
    bool is_peak = smoothed(bin) > int32_t(view.size() / kRowsOfPeak);
    for (int apart = 1; apart <= kPeakReach; ++apart) {
      is_peak &= smoothed(bin) > smoothed(bin - apart) && smoothed(bin) >= smoothed(bin + apart);
    }
    if (!is_peak) continue;
    bands.sharpness += smoothed(bin) - counts[bin];
    int32_t around = 0;
    for (int other = bin - kSlopeReach; is_blurred && other <= bin + kSlopeReach; ++other) around += counts[other];
    if (!is_blurred || smoothed(bin) > around / 8 + int32_t(view.size() / kRowsOfBlurredPeak)) {
      bands.peaks.push_back(bin);
    }
  }
  bands.sharpness /= total;
  return bands;
}

// The row about a firing earlier that points most like `row`, or -1.
int32_t most_alike_before(const View& view, int32_t row, int lag) {
  constexpr int kAzimuthShift = 3;  // Azimuth counts an eighth as much as elevation.
  const Shots& shots = view.shots();
  int32_t best = -1;
  uint64_t least = UINT64_MAX;
  for (int32_t other = std::max(row - lag - lag / 4, 0); other < row; ++other) {
    const uint64_t distance = magnitude(between(shots.elevations[row], shots.elevations[other])) +
                              (magnitude(between(shots.azimuths[row], shots.azimuths[other])) >> kAzimuthShift);
    if (distance < least && shots.ranges[other] > view.near) {
      best = other;
      least = distance;
    }
  }
  return best;
}

}  // namespace

Lasers lasers_by_elevation(const View& view, double& sharpness) {
  const float nearest_range = view.near / 20;
  Bands bands = find_bands(view, nearest_range, false);
  if (bands.sharpness < kSharp) bands = find_bands(view, view.near, true);
  sharpness = bands.sharpness;
  const std::vector<int>& peaks = bands.peaks;
  if (peaks.size() < 2 || peaks.size() > kLongestFiring || sharpness < kBlurred) return {};

  std::vector<int16_t> laser_of_bin(kBins);
  for (int bin = 0, laser = 0; bin < kBins; ++bin) {
    if (laser + 1 < int(peaks.size()) && 2 * bin > peaks[laser] + peaks[laser + 1]) ++laser;
    laser_of_bin[bin] = int16_t(laser);
  }
  const auto& [ranges, azimuths, elevations] = view.shots();
  Lasers lasers(view.size());
  const float most_off = kOffBand * view.near / radians(1 << kBinShift);
  const float closest = view.near / 3;
  size_t closest_count = 0;
  size_t closest_off = 0;
  for (size_t row = 0; row < view.size(); ++row) {
    const int bin = bin_of(elevations[row]);
    lasers[row] = laser_of_bin[bin];
    const float range = ranges[row];
    if (range > view.near) continue;
    const int off = std::abs(bin - peaks[lasers[row]]);
    if (range < nearest_range || float(off) * range > most_off) lasers[row] = kUnknownLaser;
    closest_count += range > 0 && range < closest;
    closest_off += range > 0 && range < closest && off > 1;
  }
  // If many of the closest rows are stand-ins, those that lie in a band do so by chance.
  for (size_t row = 0; 4 * closest_off > closest_count && row < view.size(); ++row) {
    if (ranges[row] < closest) lasers[row] = kUnknownLaser;
  }
  return lasers;
}

double share_in_bands(const Points& points, const std::vector<int32_t>& rows) {
  constexpr double kRounding = 1e-6;
  constexpr double kCloseGaps = 10;              // How many times smaller than the mean a gap within a band is.
  constexpr double kOtherRange = 0.005;          // As a share.
  std::vector<std::pair<double, double>> shots;  // The sine of the elevation, and the range.
  for (const int32_t row : rows) {
    const Vector point = point_at(points, row);
    if (point.length() < 1e30) shots.emplace_back(point.unit().z, point.length());
  }
  std::stable_sort(shots.begin(), shots.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  // Some drivers write one stand-in for every missed shot.
  shots.erase(std::unique(shots.begin(), shots.end()), shots.end());
  // Within a band that holds a quarter of the rows, no gap is small beside this reach.
  const size_t reach = std::max(shots.size() / 8, size_t{1});
  size_t close = 0;
  for (size_t i = 1; i < shots.size(); ++i) {
    const size_t first = i - std::min(i, reach);
    const size_t last = std::min(i + reach, shots.size() - 1);
    const double mean_gap = (shots[last].first - shots[first].first) / double(last - first) - kRounding;
    const bool is_other = std::abs(shots[i].second - shots[i - 1].second) > kOtherRange * shots[i].second;
    close += is_other && kCloseGaps * (shots[i].first - shots[i - 1].first) < mean_gap;
  }
  return double(close) / double(shots.size() + 1);
}

Lasers lasers_by_steadied_elevation(const View& view, int lag, Mount& mount) {
  Calibration calibration;
  calibration.mount = view.mount;
  calibration.lasers.resize(1);
  const Array<float> times = view.rough_times();
  Pairs pairs;
  for (const int32_t row : sample_valid_rows(view.valid, kFollowedPairs)) {
    if (!view.is_far(row)) continue;
    int32_t earlier = most_alike_before(view, row, lag);
    for (int firings = 1; firings <= kLongestChain && earlier >= 0; ++firings) {
      if ((firings == 1 || firings == kLongestChain) && view.is_far(earlier)) {
        pairs.push_back({point_at(view.points, earlier), point_at(view.points, row), 0, {times[earlier], times[row]}});
      }
      earlier = most_alike_before(view, earlier, lag);
    }
  }
  if (pairs.size() < kFewestPairs) return {};
  fit_cones(pairs, Freedom::speed, kMostRounds, calibration);
  mount = calibration.mount;
  mount.origin = mount.origin + mount.axes()[2] * (calibration.lasers[0].height * mount.scale);

  double sharpness = 0;
  return lasers_by_elevation(View(view.points, view.valid, mount, calibration.motion, times.data()), sharpness);
}

}  // namespace sgpc
