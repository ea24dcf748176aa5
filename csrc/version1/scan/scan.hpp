// The points of a spinning sensor, as one range a shot and rare corrections to its direction.
// Rows come track by track, a track being the shots of one laser in the order they were fired.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "util/target.hpp"

namespace sgpc::version1 {

struct Network;

// Where the sensor stands. In its frame it spins about z, toward rising azimuth.
struct Mount {
  double origin[3];
  double axes[3][3];  // Rows: the sensor's x, y and z in the cloud's frame.
  double scale;       // The cloud's units in one of the sensor's.
};

// Lengths in the sensor's frame are in range steps. Angles are 2^32 to the turn.
struct Track {
  int32_t begin, end;
  int32_t seam;         // The row from which the sensor stood one turn earlier.
  float height, aside;  // Where the laser sits: above the origin, and to the left of its beam.
};

struct Scan {
  Mount mount;
  float travel[3];  // Of the sensor during one turn.
  float sway[2];    // Its roll and pitch during one turn, in radians.
  int64_t start;    // The azimuth at which it was at the origin.
  int32_t step;     // The usual azimuth between shots.
  int32_t tick;     // A shot's azimuth differs from the expected one by whole ticks.
  float lateral_step;
  float pull, slack;  // How strongly a range is drawn toward its neighbours, and how far at most.
  std::vector<Track> tracks;
  size_t count;
  const int32_t* advances;  // The expected azimuth from the row before, in units of 4.
};

// Per row. The last three are for Context, and may all be null.
struct ScanOutput {
  double* points[3];
  int64_t* ranges;
  int32_t* up;
  uint8_t* context_ids;
};

template <Target>
void decode_scan(std::string_view directions, std::string_view ranges, const Scan& scan, const Network* network,
                 const ScanOutput& output);

}  // namespace sgpc::version1
