// The order of points that have no tree.
#pragma once

#include "cloud/cloud.hpp"

namespace sgpc {

// The rows of a cloud along a space-filling curve through its finite `points`. With `merges`, only the first of rows
// whose points are the same.
Array<int32_t> rows_along_curve(const Cloud& cloud, const Points& points, bool merges);

// The middle one of the sides of the box between the 5th and 95th percentiles of some finite points, or else 1.
double usual_side(const Points& points);

}  // namespace sgpc
