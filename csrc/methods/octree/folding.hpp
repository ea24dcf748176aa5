// From cells to points on the likely surface: the paper's folding step.
#pragma once

#include "entropy/networks.hpp"
#include "methods/octree/proposals.hpp"
#include "methods/tree/lattice.hpp"

namespace sgpc {

// Writes what the points need beside their cells, or reads it. There are at most `most`, all storable. Each is within
// half a cell's diagonal of a member before it is rounded, and the reverse. A decoder's tree has no members.
// `cloud` gives the number type, the grid and the unit. Its rows are not read.
Filling code_folding(Stream& stream, const Tree& tree, const Cloud& cloud, size_t most, const Networks& networks);

}  // namespace sgpc
