// A plane of categories, such as labels or flags: each cell is nearly always like a neighbour.
#pragma once

#include "entropy/raster.hpp"
#include "util/stream.hpp"
#include "util/target.hpp"

namespace sgpc {

constexpr int kMostCategories = 4096;

// Every plane here may be null. Their holes are filled.
struct CategoryContext {
  const Plane* depths = nullptr;  // Categories tend to change where these jump.
  const Plane* peers = nullptr;   // And where these other categories change.
  const Plane* context_ids = nullptr;
  bool is_fast = false;  // More cells count as calm, and the others have fewer contexts.
};

// Writes or reads categories from 0 to `alphabet` - 1. On both sides the holes come out filled.
template <Target>
void walk_categories(Stream& stream, Plane& categories, int alphabet, const Raster& raster,
                     const CategoryContext& context);

}  // namespace sgpc
