#include "methods/paths/aims.hpp"

#include <algorithm>
#include <limits>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kRowsPerSpot = 8;  // Lags are tried on a few spots of consecutive rows.
constexpr size_t kMostSpots = 16;
constexpr size_t kRowsPerSampledSpot = 256;
constexpr double kBitsPerLongerLag = 0.3;  // What a doubling of the lag must save.

constexpr size_t kSampleRows = 128;
constexpr size_t kRecentRows = 20;
constexpr float kFarFromLast = 3;  // Times as far as from the nearest recent row.
constexpr size_t kRowsPerChangeOfBeam = 16;

}  // namespace

LagFit fit_lag(const Aims& aims, int most_lag) {
  const size_t count = aims.size();
  most_lag = int(std::clamp<size_t>(count / 4, 1, most_lag));
  const size_t span = 2 * most_lag + kRowsPerSpot;
  if (count < span) return {1, 0};
  const Sample spots(count - span + 1, std::clamp<size_t>(count / kRowsPerSampledSpot, 4, kMostSpots));
  std::vector<float> bits(most_lag + 1);
  std::vector<RoughAim> window(span);
  for (const uint32_t spot : spots) {
    for (size_t i = 0; i < span; ++i) window[i] = aims[spot + i];
    for (int lag = 1; lag <= most_lag; ++lag) {
      for (size_t i = span - kRowsPerSpot; i < span; ++i) {
        const RoughAim bend = window[i] - window[i - lag] * 2 + window[i - 2 * lag];
        bits[lag] += bits_of_error(bend.length() / window[i].noise + 2);
      }
    }
  }
  const auto cost = [&](int lag) {
    return bits[lag] / double(spots.size() * kRowsPerSpot) + kBitsPerLongerLag * rough_log2(lag);
  };
  int best = 1;
  for (int lag = 2; lag <= most_lag; ++lag) best = cost(lag) < cost(best) ? lag : best;
  return {best, cost(best)};
}

bool seem_interleaved(const Aims& aims) {
  if (aims.size() <= kRecentRows) return false;
  const Sample sample(aims.size() - kRecentRows, kSampleRows);
  size_t far_from_last = 0;
  for (const size_t first : sample) {
    const RoughAim aim = aims[first + kRecentRows];
    float nearest = std::numeric_limits<float>::max();
    for (size_t row = first; row + 1 < first + kRecentRows; ++row)
      nearest = std::min(nearest, (aim - aims[row]).length());
    far_from_last += (aim - aims[first + kRecentRows - 1]).length() > kFarFromLast * (nearest + 1);
  }
  return far_from_last * kRowsPerChangeOfBeam > sample.size();
}

}  // namespace sgpc
