// From a cell to points on the surface that most likely runs through it.
#pragma once

#include "version1/octree/viewpoint.hpp"

namespace sgpc::version1 {

// A cell gives a set of 1, 2, 4, 8 or 16 points. Set `size` is points size - 1 to 2 size - 2 of its proposal.
constexpr int kProposed = 31;
constexpr int kHints = 16;

// Places are in 1/256 of the cell, and stand for the middle of that step. Size 0 stands for the cell's centre alone.
struct Proposal {
  uint8_t places[3 * kProposed];
  uint8_t density;  // 16 log2 of the expected number of points.
};

// The points in the cells, for an encoder.
struct Members {
  const float* places;    // (N, 3), inside their cells, cell by cell.
  const int32_t* starts;  // Of each cell, and then N.
};

// `hints` is (count, kHints): further inputs of the network, in 1/64. `members` is used only to record samples.
void propose_points(const Key* keys, size_t count, const int8_t* hints, const Viewpoint& view, const Network& network,
                    const Members* members, int threads, Proposal* proposals);

// Sets `sizes` to 0 until every member is within `reach` cell widths of a point, and every point of a member.
void enforce_reach(const Key* keys, size_t count, const Proposal* proposals, const Members& members, float reach,
                   uint8_t* sizes);

// Writes each cell's points, as corner + position * widths.
void place_points(const Key* keys, size_t count, const Proposal* proposals, const uint8_t* sizes, const double* corner,
                  const double* widths, double* points);

}  // namespace sgpc::version1
