#include "entropy/raster.hpp"

#include <algorithm>

#include "util/error.hpp"

namespace sgpc {
namespace {

// Each lane costs about 5 bytes, to flush its state and to learn its scale. Lanes are added only while they stay long.
constexpr size_t kShortestRun = 256;
constexpr size_t kShortestRunOfMany = 1024;
constexpr size_t kMostRuns = 64;
constexpr int64_t kMostCells = 1 << 24;

int count_runs(size_t rows) {
  if (rows < 2 * kLaneGroup * kShortestRunOfMany) return int(std::clamp<size_t>(rows / kShortestRun, 1, kLaneGroup));
  return int(rows < kMostRuns * kShortestRunOfMany ? 2 * kLaneGroup : kMostRuns);
}

}  // namespace

Raster::Raster(int lanes, int steps) : lanes(lanes), steps(steps) {
  pitch = (lanes + kLaneGroup - 1) / kLaneGroup * kLaneGroup;
  expect(int64_t{pitch} * steps <= kMostCells, "a raster has too many cells");
  rows.assign(size(), -1);
}

Raster Raster::of_runs(size_t count) {
  const int lanes = count_runs(count);
  Raster raster(lanes, int((count + lanes - 1) / lanes));
  raster.cells.resize(count);
  for (int step = 0; step < raster.steps; ++step) {
    for (int lane = 0; lane < lanes; ++lane) {
      const size_t row = size_t(lane) * raster.steps + step;
      raster.rows[raster.cell(step, lane)] = row < count ? int32_t(row) : -1;
    }
  }
  for (int lane = 0; lane < lanes; ++lane) {
    const size_t first = size_t(lane) * raster.steps;
    const size_t end = std::min(first + raster.steps, count);
    for (size_t row = first; row < end; ++row) raster.cells[row] = raster.cell(int(row - first), lane);
  }
  return raster;
}

Raster Raster::of_rings(int rings, int columns, int sectors) {
  expect(rings > 0 && sectors > 0 && int64_t{rings} * sectors <= kMostLanes, "an image has too many rings");
  expect(columns > 0 && columns <= kMostCells, "an image has too many columns");
  Raster raster(rings * sectors, (columns + sectors - 1) / sectors);
  raster.rings = rings;
  raster.sectors = sectors;
  for (int ring = 0; ring < rings; ++ring) raster.first_steps_.push_back(ring * kRingLag % raster.steps);
  return raster;
}

void Raster::link(const Array<int32_t>& up_rows, const Array<int32_t>& side_rows) {
  const auto linked = [&](const Array<int32_t>& others) {
    Plane links(size());
    for (int step = 0; step < steps; ++step) {
      const int32_t first = cell(step, 0);
      for (int32_t own = first; own < first + pitch; ++own) {
        const int32_t other = rows[own] < 0 ? -1 : others[rows[own]];
        const bool is_earlier = uint32_t(other) < cells.size() && cells[other] < first;
        links[own] = is_earlier ? cells[other] : own - pitch;
      }
    }
    return links;
  };
  up = linked(up_rows);
  side = linked(side_rows);
}

}  // namespace sgpc
