// What a chunk's points tell about its other fields.
#pragma once

#include "cloud/cloud.hpp"
#include "entropy/raster.hpp"

namespace sgpc {

// Both sides must give the same. All but the raster may be null.
struct Geometry {
  const Raster* raster = nullptr;  // With every row of the chunk, missed shots too. Rings, or runs that may be linked.
  const Plane* depths = nullptr;   // Ranges or heights in steps, with holes filled.
  const Plane* kinds = nullptr;    // 0 to 15. On rings, bit 0 marks a missed shot.
  const Points* points = nullptr;  // As they decode, row by row.
  // Of each row of a scan, from 0: the laser that shot it, and when. Give both or neither.
  const Array<int32_t>* rings = nullptr;
  const Array<int32_t>* firings = nullptr;

  bool is_missed(int32_t cell) const { return kinds && raster->rings && (*kinds)[cell] & 1; }
};

}  // namespace sgpc
