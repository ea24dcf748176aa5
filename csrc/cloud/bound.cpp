#include "cloud/bound.hpp"

#include <algorithm>
#include <cmath>

namespace sgpc {
namespace {

constexpr double kMostSteps = 0x1p60;

// Steps of a grid are not equal in float64, so an error of whole steps may come out larger. This leaves room for it.
Bound less_rounding(const Bound& bound, const Points& points, const Grid& grid) {
  double largest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    largest = std::max(largest, std::abs(grid.offset[axis]));
    for (const double value : points.axes[axis]) largest = std::max(largest, std::abs(value));
  }
  largest += std::min(bound.distance, *std::max_element(bound.axes.begin(), bound.axes.end()));
  if (largest == kUnbounded) return {};
  const double rounding = 4 * (std::nextafter(largest, kUnbounded) - largest);
  Bound tighter = {std::max(bound.distance - 2 * rounding, 0.), bound.axes};
  for (double& error : tighter.axes) error = std::max(error - rounding, 0.);
  return tighter;
}

// Whether these errors together are within the distance. They are scaled first, so that no square overflows.
bool is_within(const std::array<double, 3>& errors, double distance) {
  if (distance == 0 || distance == kUnbounded) return distance > 0;
  double sum = 0;
  for (const double error : errors) sum += (error / distance) * (error / distance);
  return sum <= kSafety * kSafety;
}

}  // namespace

std::array<double, 3> Bound::per_axis() const {
  if (distance == 0) return {};
  std::array<double, 3> errors = axes;
  if (distance == kUnbounded) return errors;
  std::array<int, 3> tightest_first = {0, 1, 2};
  std::stable_sort(tightest_first.begin(), tightest_first.end(), [&](int a, int b) { return axes[a] < axes[b]; });
  double share_left = 1;  // Of the squared distance.
  for (int done = 0; done < 3; ++done) {
    double& error = errors[tightest_first[done]];
    error = std::min(error, distance * kSafety * std::sqrt(share_left / (3 - done)));
    share_left -= (error / distance) * (error / distance);
  }
  return errors;
}

std::array<int64_t, 3> whole_steps(const Bound& wanted, const Points& points, const std::optional<Grid>& grid) {
  if (wanted.per_axis() == std::array<double, 3>{}) return {};
  const Bound bound = grid ? less_rounding(wanted, points, *grid) : wanted;
  std::array<double, 3> errors = bound.per_axis();
  std::array<double, 3> sizes;
  std::array<int64_t, 3> steps;
  for (int axis = 0; axis < 3; ++axis) {
    sizes[axis] = grid ? std::abs(grid->scale[axis]) : 1;
    steps[axis] = sizes[axis] > 0 ? int64_t(std::min(kMostSteps, errors[axis] / sizes[axis])) : 0;
    errors[axis] = double(steps[axis]) * sizes[axis];
  }
  // What rounding down leaves of the distance goes to any axis that it fits.
  for (int axis = 0; axis < 3; ++axis) {
    std::array<double, 3> wider = errors;
    wider[axis] = double(steps[axis] + 1) * sizes[axis];
    if (is_within(wider, bound.distance) && wider[axis] <= bound.axes[axis] * kSafety) {
      ++steps[axis];
      errors = wider;
    }
  }
  return steps;
}

}  // namespace sgpc
