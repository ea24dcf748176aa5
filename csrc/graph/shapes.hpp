// The planes in a region, and the rotation of its box.
#pragma once

#include "graph/regions.hpp"

namespace sgpc::graph {

// The planes that a region is made of, such as a building's walls, and what is left. Empty unless it is mostly planes.
std::vector<Region> split_into_planes(const Region& region);

// The rotation of a region's box: upright, unless a plane's normal or a cylinder's axis gives a far smaller box.
Int3 fit_rotation(const Region& region, Layer layer);

}  // namespace sgpc::graph
