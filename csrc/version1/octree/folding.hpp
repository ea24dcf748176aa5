// From a cell to points on the surface that most likely runs through it.
#pragma once

#include "util/target.hpp"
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

// `hints` is (cells, kHints): further inputs of the network, in 1/64.
template <Target>
std::vector<Proposal> propose_points(const std::vector<Key>& keys, const int8_t* hints, const Viewpoint& view,
                                     const Network& network);

}  // namespace sgpc::version1
