// The `octree` method: every point is within its bound of a decoded one, and the reverse.
#pragma once

#include <vector>

#include "methods/chunk.hpp"

namespace sgpc {

// The rows of each chunk, rising, and at most `most` of them. Missed shots are in none, so there may be no chunk.
// `options.bound_of_row` is the whole cloud's here. All rows of a chunk have one bound.
std::vector<Array<int32_t>> divide_for_octree(const Cloud& cloud, const ChunkOptions& options, size_t most);

// `cloud` has no missed shots, and is held to the tightest bound of its rows. The chunk's count is that of the outcome.
Outcome encode_octree(const Cloud& cloud, const ChunkOptions& options, Parts& parts);

// In a refinement, `base` is the points part of the base's chunk.
void decode_octree(Parts& parts, const ChunkOptions& options, const Cloud& cloud, Stream* base = nullptr);

// About the tolerance at which a whole cloud, missed shots and all, takes `max_bytes`.
double estimate_octree_tolerance(const Cloud& cloud, double max_bytes);

}  // namespace sgpc
