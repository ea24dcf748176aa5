// What a chunk's points tell about its other fields.
#pragma once

#include "cloud/cloud.hpp"
#include "entropy/raster.hpp"
#include "fields/grid.hpp"

namespace sgpc {

SGPC_INLINE double length_of(double x, double y, double z) { return tamed(std::sqrt(x * x + y * y + z * z)); }

// Both sides must give the same. All but the raster may be null.
struct Geometry {
  const Raster* raster = nullptr;      // With every row of the chunk, missed shots too. Of rings, or of runs.
  const Plane* depths = nullptr;       // Ranges or heights in steps, with holes filled.
  const Plane* context_ids = nullptr;  // 0 to 15. On rings, bit 0 marks a missed shot.
  const Points* points = nullptr;      // As they decode, row by row.
  // Of each row of a scan, from 0: the laser that shot it, and when. Give both or neither.
  const Array<int32_t>* rings = nullptr;
  const Array<int32_t>* firings = nullptr;

  bool runs_mark_missed = false;  // Bit 0 of the context ids marks a missed shot on runs too.

  bool marks_missed() const { return context_ids && (raster->rings || runs_mark_missed); }
  bool is_missed(int32_t cell) const { return marks_missed() && (*context_ids)[cell] & 1; }

  // A point's distance from the origin, or 0 for a missed shot. There must be points.
  SGPC_INLINE double distance(size_t row) const {
    return length_of(points->axes[0][row], points->axes[1][row], points->axes[2][row]);
  }
};

}  // namespace sgpc
