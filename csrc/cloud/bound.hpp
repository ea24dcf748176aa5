// How far a decoded point may be from its original.
#pragma once

#include <array>
#include <limits>

#include "cloud/cloud.hpp"

namespace sgpc {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
constexpr double kSafety = 1 - 1. / (1 << 20);  // Keeps a bound true for a user who measures it in float32.

// A Euclidean distance, and one along each axis, in the cloud's unit. 0 is exact.
struct Bound {
  double distance = 0;
  std::array<double, 3> axes = {kUnbounded, kUnbounded, kUnbounded};

  // Errors that keep both, even all at once. What a tight axis leaves is shared among the others.
  std::array<double, 3> per_axis() const;
};

// How many steps of `grid`, or of 1 without one, each axis of `points` may be off.
std::array<int64_t, 3> whole_steps(const Bound& bound, const Points& points, const std::optional<Grid>& grid);

}  // namespace sgpc
