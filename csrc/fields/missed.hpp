// A scan's missed shots. In many fields they hold a filler, such as 0, that would mislead the shots beside them.
#pragma once

#include <optional>

#include "entropy/amounts.hpp"
#include "fields/geometry.hpp"

namespace sgpc {

// For runs with many missed shots: their context ids, with bit 0 marking those. Otherwise nothing.
Plane mark_missed(const Geometry& geometry);

class MissedShots {
 public:
  explicit MissedShots(const Geometry& geometry) : geometry_(geometry) {}

  // As `code_amounts`, but if the missed shots hold a filler they are holes, and a column of their own. Then it returns
  // the plane with those holes filled, and an encoder's `values` are used up. Otherwise it returns nothing.
  Plane code_amounts(Stream& stream, Plane& values, const AmountContext& context, const Networks& networks);

  const Geometry& geometry() const { return geometry_; }

 private:
  bool have_filler(const Plane& values) const;
  void divide_cells();

  const Geometry& geometry_;
  std::optional<Raster> shots_;  // The geometry's raster without the missed shots. The other rows keep their numbers.
  Array<int32_t> missed_cells_;
};

}  // namespace sgpc
