// From a frame's tolerance to the bound of each row.
#pragma once

#include "cloud/tolerance.hpp"
#include "methods/chunk.hpp"

namespace sgpc {

constexpr double kLargestDefaultTolerance = 0.01;

// Only a range sensor's scan is lossy: by 1 cm, or by a round 1/4096 of its middle side if that is less.
double default_tolerance(const Cloud& cloud);

// The middle one of the three sides of the box between the 5th and 95th percentiles of the valid rows.
double middle_side(const Cloud& cloud);

// The farthest that any point may move.
double reach_of(const Tolerance& tolerance);

// Sets `bounds`, `bound_of_row` and `attribute_tolerances`.
void set_bounds(ChunkOptions& options, const Tolerance& tolerance, const Cloud& cloud);

}  // namespace sgpc
