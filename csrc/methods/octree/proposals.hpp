// The folding network: for each cell, sets of 1, 2, 4, 8 and 16 points on the likely surface.
#pragma once

#include "entropy/networks.hpp"
#include "methods/octree/hints.hpp"
#include "methods/tree/level.hpp"

namespace sgpc {

constexpr int kLargestSet = 16;
constexpr int kProposedPoints = 2 * kLargestSet - 1;
constexpr int kClassGroups = 5;  // The scene graph's four layers, then vegetation.

// A point in a cell has a byte for each of x, y and z, from the lowest. It is in the middle of that 256th of the width.
using Spot = int32_t;

struct Proposal {
  Proposal() {}  // A vector would otherwise fill each with zeros.

  // The set of n points is numbers n - 1 to 2 n - 2. The last is the density.
  int32_t numbers[kProposedPoints + 1];

  // 16 log2 of the points that the cell is expected to hold, from 0 to 255.
  int32_t density() const { return numbers[kProposedPoints]; }
};

using Proposals = Array<Proposal>;

// `groups` has each cell's group of classes plus 1, or 0, or is empty. Only training reads the members of `cells`.
template <Target>
Proposals propose_points(const Level& level, const Hints& hints, const Array<uint8_t>& groups, const Cells& cells,
                         const Viewpoint& view, const Networks& networks);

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
