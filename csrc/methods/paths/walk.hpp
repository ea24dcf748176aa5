// The walk along paths in lanes, which codes each point's depth along its beam and then the two axes across the beam.
#pragma once

#include <array>

#include "entropy/networks.hpp"
#include "entropy/raster.hpp"
#include "util/stream.hpp"
#include "util/target.hpp"

namespace sgpc {

// The bits of a point's timing, which both sides know before the point. The low four are as in `Pulses`.
namespace timing {
constexpr int32_t kIsLast = 1;     // It is its pulse's last return.
constexpr int32_t kAfterLast = 2;  // The row before is one.
constexpr int kReturnShift = 2;    // Then two bits of its return number.
constexpr int32_t kReturnBits = 15;
constexpr int32_t kIsJump = 16;  // The beam may be anywhere, as on a new scan line.
constexpr int kLagShift = 5;     // The point before on the same beam is so many steps back in the lane.
constexpr int32_t kMostLag = 255;
// The rest are the top bits of a float32: how long ago that point was shot, in usual gaps between pulses.
constexpr int32_t kTime = ~0x1FFF;
}  // namespace timing

constexpr int32_t kLargestSetting = 1 << 28;

// What the encoder chooses for a walk.
struct PathSettings {
  // Beams come from the origin, and each point's depth is the axis nearest to its beam. Otherwise they come from afar
  // along the first axis, as in an airborne survey.
  bool is_radial = false;
  bool is_small = false;                // The small networks, and no search for neighbours.
  bool has_fine_times = false;          // Ticks are fractions of a pulse, and not whole ones.
  std::array<int, 3> axes = {2, 0, 1};  // The cloud's axis for each of the walk's.
  int depth_reach = 14;                 // In bits. See `Mixture`.
  int across_reach = 14;
  int depth_bits = 0;     // The bit length of a usual change in depth, which lanes start from.
  int32_t range = 1;      // Radial: the usual distance from the origin, in steps. Directions have this length.
  int32_t ticks = 1;      // From one pulse to the next, usually.
  int32_t cell_size = 1;  // Of the search for neighbours, in quarters of a step.
};

struct PathWalk {
  const PathSettings& settings;
  const Networks& networks;
  Raster& raster;              // The large size links its cells to near points.
  std::array<Plane, 3>& axes;  // In the walk's order. Step 0 is given, and a decoder gets the others.
  Plane& timings;              // They are replaced by the contexts of the fields.
  Plane& ranges;               // Radial: gets each point's, in steps.
  int longest_lag;
  bool has_lines;  // Jumps begin scan lines, and their ticks say by how much a line took longer than the one before.
};

template <Target>
void walk_paths(Stream& stream, const PathWalk& job);

}  // namespace sgpc
