#include "methods/scan/ranges.hpp"

#include <utility>

#include "entropy/amounts.hpp"
#include "fields/column.hpp"

namespace sgpc {
namespace {

constexpr float kRangeShare = 0.96f;  // Of the tolerance. What is left lets a correction put any direction right.
constexpr float kSmoothingUnit = 1.f / 64;
constexpr float kMostSlack = 0.3f;
constexpr size_t kTrialRuns = 24;
constexpr size_t kTrialRun = 256;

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
  const float slack = std::min(1.2f * (1 - after / before) - 0.04f, kMostSlack);
  return pull > 0 && pull < 3 && slack > 0 ? Smoothing{pull, slack} : Smoothing{};
}

void code_plane(Stream& stream, Plane& plane, const Raster& raster, const Networks& networks) {
  AmountContext context;
  context.is_range = true;
  code_amounts(stream, plane, raster, context, networks);
}

}  // namespace

float Smoothing::step() const { return kRangeShare / (0.5f + slack); }

Smoothing code_smoothing(Stream& stream, const Array<float>& ranges) {
  const Smoothing fitted = fit_smoothing(ranges);
  const auto code = [&](float value, uint64_t most) {
    return float(stream.uint(int(nearest(value / kSmoothingUnit)), most, "a scan's smoothing")) * kSmoothingUnit;
  };
  return {code(fitted.pull, 255), code(fitted.slack, 32)};
}

Plane code_ranges(Stream& stream, const Image& image, const Tracks& shots, const Array<uint8_t>& groups,
                  const Raster* whole, Array<int32_t>& steps, const Networks& networks) {
  const bool is_writing = stream.is_writing();
  const size_t count = shots.rows.size();
  steps.resize(count);
  Plane plane;
  if (whole) {
    plane.resize(is_writing ? whole->size() : 0);
    for (size_t i = 0; is_writing && i < count; ++i) plane[whole->cells[shots.rows[i]]] = steps[i];
    code_plane(stream, plane, *whole, networks);
    for (size_t i = 0; !is_writing && i < count; ++i)
      steps[i] = clamped(plane[whole->cells[shots.rows[i]]], 0, kLongestRange);
    return plane;
  }

  // A later return is coded from the one before it, if that is of its group.
  uint64_t used = 0;
  for (const uint8_t group : groups) used |= uint64_t{1} << group;
  Array<int32_t> later;
  for (; used; used &= used - 1) {
    const int group = __builtin_ctzll(used);
    Raster raster = image.blank_raster();
    Array<int32_t> entries(count);
    raster.cells.resize(count);
    int32_t taken = 0;
    for (int ring = 0; ring < shots.ring_count(); ++ring) {
      const RingCells cells(raster, ring);
      const int32_t shift = image.column_of(ring, 0);
      int32_t last_firing = -1;
      for (int32_t entry = shots.starts[ring], end = shots.starts[ring + 1]; entry < end; ++entry) {
        if (groups[entry] != group) continue;
        if (std::exchange(last_firing, shots.firings[entry]) == shots.firings[entry]) {
          later.insert(later.end(), {entry, entries[taken - 1]});
          continue;
        }
        raster.cells[taken] = cells.at(last_firing + shift);
        raster.rows[raster.cells[taken]] = taken;
        entries[taken++] = entry;
      }
    }
    raster.cells.resize(taken);
    plane.assign(is_writing ? raster.size() : 0, 0);
    for (int32_t i = 0; is_writing && i < taken; ++i) plane[raster.cells[i]] = steps[entries[i]];
    code_plane(stream, plane, raster, networks);
    for (int32_t i = 0; !is_writing && i < taken; ++i)
      steps[entries[i]] = clamped(plane[raster.cells[i]], 0, kLongestRange);
  }
  Column changes;
  for (size_t i = 0; is_writing && i < later.size(); i += 2) changes.push_back(steps[later[i]] - steps[later[i + 1]]);
  code_column(stream, changes, later.size() / 2);
  for (size_t i = 0; !is_writing && i < later.size(); i += 2) {
    steps[later[i]] = int32_t(clamped<int64_t>(plus(steps[later[i + 1]], changes[i / 2]), 0, kLongestRange));
  }
  return plane;
}

}  // namespace sgpc
