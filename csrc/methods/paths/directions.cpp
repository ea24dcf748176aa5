#include "methods/paths/directions.hpp"

#include <algorithm>
#include <limits>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kRowsPerPiece = 8;  // Lags are tried on a few pieces of consecutive rows.
constexpr size_t kFewestPieces = 4;
constexpr size_t kMostPieces = 16;
constexpr size_t kRowsPerSampledPiece = 256;
constexpr double kBitsPerLongerLag = 0.3;  // What a doubling of the lag must save.

constexpr size_t kSampleRows = 128;
constexpr size_t kRecentRows = 20;
constexpr float kFarFromLast = 3;  // Times as far as from the nearest recent row.
constexpr size_t kRowsPerChangeOfBeam = 16;

}  // namespace

LagFit fit_lag(const BeamDirections& directions, int most_lag) {
  const size_t count = directions.size();
  most_lag = int(std::clamp<size_t>(count / 4, 1, most_lag));
  const size_t span = 2 * most_lag + kRowsPerPiece;
  if (count < span) return {1, 0};
  const Array<int32_t> pieces =
      spread_rows(count - span + 1, std::clamp<size_t>(count / kRowsPerSampledPiece, kFewestPieces, kMostPieces));
  std::vector<float> bits(most_lag + 1);
  std::vector<BeamDirection> window(span);
  for (const uint32_t piece : pieces) {
    for (size_t i = 0; i < span; ++i) window[i] = directions[piece + i];
    for (int lag = 1; lag <= most_lag; ++lag) {
      for (size_t i = span - kRowsPerPiece; i < span; ++i) {
        const BeamDirection bend = window[i] - window[i - lag] * 2 + window[i - 2 * lag];
        bits[lag] += bits_of_error(bend.length() / window[i].noise + 2);
      }
    }
  }
  const auto cost = [&](int lag) {
    return bits[lag] / double(pieces.size() * kRowsPerPiece) + kBitsPerLongerLag * rough_log2(lag);
  };
  int best = 1;
  for (int lag = 2; lag <= most_lag; ++lag) best = cost(lag) < cost(best) ? lag : best;
  return {best, cost(best)};
}

bool seem_interleaved(const BeamDirections& directions) {
  if (directions.size() <= kRecentRows) return false;
  const Array<int32_t> sample = spread_rows(directions.size() - kRecentRows, kSampleRows);
  size_t far_from_last = 0;
  for (const size_t first : sample) {
    const BeamDirection direction = directions[first + kRecentRows];
    float nearest = std::numeric_limits<float>::max();
    for (size_t row = first; row + 1 < first + kRecentRows; ++row) {
      nearest = std::min(nearest, (direction - directions[row]).length());
    }
    far_from_last += (direction - directions[first + kRecentRows - 1]).length() > kFarFromLast * (nearest + 1);
  }
  return far_from_last * kRowsPerChangeOfBeam > sample.size();
}

}  // namespace sgpc
