// The folding network: for each cell, sets of 1, 2, 4, 8 and 16 points on the likely surface.
#pragma once

#include "entropy/integers.hpp"
#include "entropy/networks.hpp"
#include "methods/octree/block_stats.hpp"
#include "methods/tree/level.hpp"

namespace sgpc {

constexpr int kLargestSet = 16;
constexpr int kProposedPoints = 2 * kLargestSet - 1;

// A point in a cell has a byte for each of x, y and z, from the lowest. It is in the middle of that 256th of the width.
using PackedPoint = int32_t;

// A density is 16 log2 of the points that a cell is expected to hold, from 0 to 255. A chunk's bias is added to each:
// more points than a cell holds still lie nearer to those that it does hold. With the least, every cell gives one.
constexpr int kDensities = 256;
constexpr int kMostBias = 18;
constexpr int kLeastBias = -kDensities;

SGPC_INLINE int set_size(int density, int bias) { return 1 << clamped((density + bias) >> 4, 0, 4); }

struct Proposals {
  Array<uint8_t> densities;
  // A cell has the sets that some bias would give it, from the smallest. kLargestSet spare points follow the last.
  Array<PackedPoint> packed;
  Array<int32_t> set_starts;

  const PackedPoint* set(size_t cell, int size) const { return &packed[set_starts[cell] + size - 1]; }
};

// Only training reads the members of `cells`.
template <Target>
Proposals propose_points(const Level& level, const BlockStats& stats, const Cells& cells, const Viewpoint& view,
                         const Networks& networks);

// `sizes` are those of the sets that the cells would give. Sets it to 0, for the cell's centre, wherever a point would
// be over half a diagonal from all members, or a member from all points.
template <Target>
void enforce_reach(const Level& level, const Proposals& proposals, const Cells& cells, Array<uint8_t>& sizes);

// Points, and the cell of each.
struct Filling {
  Points points;
  Array<int32_t> cell_of;
};

// The `count` points that the sets of these `sizes` have.
template <Target>
Filling spread_points(const Level& level, const Proposals& proposals, const Array<uint8_t>& sizes, size_t count,
                      const std::array<double, 3>& corner, const std::array<double, 3>& widths);

}  // namespace sgpc
