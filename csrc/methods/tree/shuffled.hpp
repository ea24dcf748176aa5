// Rows in no useful order: every point in the order of a tree, and the permutation that puts them back.
#pragma once

#include <optional>

#include "methods/chunk.hpp"

namespace sgpc {

struct TreeOrder {
  Points points;        // As they decode, and storable. Near points are near in this order.
  Array<int32_t> rows;  // The cloud's row for each of them.
};

// Writes `parts.points` and `parts.layout`. `points` are the cloud's, and hold no missed shot. If no tree can keep
// `bound`, it writes and returns nothing. A bound of 0 is kept bit for bit.
std::optional<TreeOrder> encode_shuffled(const Points& points, const Cloud& cloud, const Bound& bound,
                                         const ChunkOptions& options, Parts& parts);

// `cloud` gives the count and the types. Its channels are not touched.
TreeOrder decode_shuffled(Parts& parts, const ChunkOptions& options, const Cloud& cloud);

}  // namespace sgpc
