// Points in the order given, each predicted from the path of those before it. This is the coder of surveys, of sensors
// without rings, and of any points that no other coder suits.
#pragma once

#include "cloud/bound.hpp"
#include "entropy/networks.hpp"
#include "entropy/raster.hpp"
#include "fields/attributes.hpp"
#include "util/stream.hpp"

namespace sgpc {

// What both sides know before they code the points.
struct PathContext {
  const Pulses* pulses = nullptr;
  const Array<int32_t>* rows = nullptr;  // If the points are some of a chunk's, their rows in it.
  bool has_fields = false;               // Whether anything will be predicted from the points.

  bool has_pulses() const { return pulses && !pulses->counts.empty(); }
};

struct Paths {
  OwnedCloud decoded;  // An encoder's points as they decode. It has no rows if they are exact.

  // For fields, if there are any.
  Raster raster = Raster::of_runs(0);  // Of runs, linked to near points where those were looked for.
  Plane depths;                        // Heights or ranges, in steps.
  Plane context_ids;                   // As in `Geometry`.
};

// Writes the points of `cloud` within `bound`, or reads them into it. They may be any numbers of any type: those that
// are not finite come back bit for bit, and so do all under a bound of 0. No other point comes back as a missed shot.
Paths code_paths(Stream& stream, const Cloud& cloud, const Bound& bound, const PathContext& context,
                 const Networks& networks);

// The same for these rows alone, in this order. It puts them in `points` too, as they decode.
Paths code_rows(Stream& stream, const Cloud& cloud, const Array<int32_t>& rows, const Bound& bound,
                const PathContext& context, const Networks& networks, Points& points);

// to[rows[i]] = from[i]
void put_points(const Points& from, const Array<int32_t>& rows, Points& to);

// Writes or reads an order of x, y and z.
std::array<int, 3> code_axis_order(Stream& stream, const std::array<int, 3>& axes);

// The cloud without its labels and attributes.
Cloud points_only(const Cloud& cloud);

inline bool has_fields(const Cloud& cloud) { return cloud.labels || !cloud.attributes.empty(); }

}  // namespace sgpc
