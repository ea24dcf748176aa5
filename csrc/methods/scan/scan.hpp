// The points of a spinning sensor: an image of rings by firings, one range a shot, and rare corrections to directions.
#pragma once

#include <vector>

#include "entropy/networks.hpp"
#include "entropy/raster.hpp"
#include "sensor/sensor.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Every row is in a group. Only those from kFirstShotGroup on are given a point here.
constexpr uint8_t kMissedGroup = 0;
constexpr uint8_t kStrayGroup = 1;
constexpr uint8_t kFirstShotGroup = 2;
constexpr int kMostShotGroups = 62;

// What an encoder is given.
struct ScanSource {
  const Sensor& sensor;
  const Points& points;
  // Of each row: kMissedGroup, or kFirstShotGroup plus the number of its tolerance. The rows that a scan cannot hold
  // come back in kStrayGroup.
  const Array<uint8_t>& groups;
  // Euclidean, in the cloud's unit. At 0, points come back exactly.
  std::vector<double> tolerances;
};

// A scan as it decodes.
struct Scan {
  Array<uint8_t> groups;  // Of each row.
  // Storable in the cloud, and 0 in rows that are no shots. Rounding may leave a rare point past its tolerance, or
  // at zero, so an encoder must check them.
  Points points;

  // For the fields, if the cloud has any.
  Raster raster = Raster::of_runs(0);  // Every row has a cell, missed shots and strays too.
  Plane ranges;                        // In range steps, with the cells that hold no shot filled.

  // Of each row, if the cloud has attributes. Rings are numbered from the top down, and firings in the order
  // of time. A shot's returns have one firing.
  Array<int32_t> rings, firings;

  double direction_bits = 0;  // A shot. Over about 3, the sensor fits badly and another coder may do better.
};

// Writes the scan of `source`, or reads one if that is null. Of `cloud` it uses the count, the types and the grid.
Scan code_scan(Stream& order, Stream& points, const Cloud& cloud, const ScanSource* source, const Networks& networks);

}  // namespace sgpc
