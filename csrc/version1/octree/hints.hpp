// What the folding network is told beside the cells around each one: its class, and where points are many, their
// density and their mean place.
#pragma once

#include "version1/octree/tree.hpp"

namespace sgpc::version1 {

// (cells, kHints), in 1/64. `labels` has one for each cell, or is empty.
std::vector<int8_t> read_hints(Stream& stream, const Tree& tree, const Numbers& labels, const Cloud& cloud);

}  // namespace sgpc::version1
