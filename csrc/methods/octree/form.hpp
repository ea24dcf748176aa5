// The first number of a chunk's points part.
#pragma once

#include "methods/chunk.hpp"
#include "methods/tree/lattice.hpp"

namespace sgpc {

enum class OctreeForm : uint8_t {
  tree,
  paths,    // No tree: a chunk of paths, in the order that the encoder gave the rows.
  refined,  // The tree goes on from the cells of a base.
};

// Writes the form and the tree, and what its cells hold.
Outcome encode_as_tree(Tree& tree, const Cloud& cloud, const ChunkOptions& options, Parts& parts);

}  // namespace sgpc
