// Rows that are stored bit for bit beside a coder of points: missed shots, and points that came out wrong.
#pragma once

#include <vector>

#include "cloud/bound.hpp"
#include "entropy/networks.hpp"
#include "util/stream.hpp"

namespace sgpc {

Array<int32_t> rows_in_group(const Array<uint8_t>& groups, uint8_t group);

// The largest distance that keeps a bound in every direction.
double radius_of(const Bound& bound);

// The rows whose `decoded` point is farther from the `original` than the radius of their group, or would pass for a
// missed shot. A radius of 0 asks for the same bits, and an infinite one leaves the group out.
Array<int32_t> rows_beyond(const Points& original, const Points& decoded, const Array<uint8_t>& groups,
                           const std::vector<double>& radii);

// Each of these writes the cloud's points in `rows`, or reads them into it, and puts them in `points` too.

// The rows are coded as well. An encoder gives them in rising order.
void code_patches(Stream& stream, const Cloud& cloud, Array<int32_t> rows, const Networks& networks, Points& points);
// Both sides know the rows.
void code_missed(Stream& stream, const Cloud& cloud, const Array<int32_t>& rows, Points& points);

}  // namespace sgpc
