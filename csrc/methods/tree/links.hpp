// What the labels and attributes of points in a tree's order are predicted from.
#pragma once

#include "entropy/raster.hpp"
#include "methods/chunk.hpp"
#include "util/target.hpp"

namespace sgpc {

struct Links {
  Raster raster;      // Of runs. Each row is linked to the two nearest points before the previous one, with shares.
  Plane context_ids;  // 0 to 15: how far the previous point is, times 4, plus how far the nearer link is.
};

// Both sides must pass the same `points`: decoded ones.
template <Target>
Links link_nearest(const Points& points);

// Writes or reads the labels and attributes of a cloud whose rows follow a space-filling curve through `points`.
void code_fields_along_curve(Parts& parts, const Cloud& cloud, const Points& points, const ChunkOptions& options);

}  // namespace sgpc
