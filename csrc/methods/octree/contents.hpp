// What a tree's cells hold: their labels and attributes, and the points that stand for them.
#pragma once

#include "methods/chunk.hpp"
#include "methods/tree/lattice.hpp"

namespace sgpc {

// Both code every part but `points`. The tree's members are rows of `cloud`.
Outcome encode_contents(const Tree& tree, const Cloud& cloud, const ChunkOptions& options, Parts& parts);

// The tree has no members. Returns each row's cell.
Array<int32_t> decode_contents(const Tree& tree, Parts& parts, const ChunkOptions& options, const Cloud& cloud);

}  // namespace sgpc
