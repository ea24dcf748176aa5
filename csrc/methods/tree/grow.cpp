// The encoder's choice of a lattice.

#include <algorithm>
#include <cmath>
#include <limits>

#include "methods/tree/lattice.hpp"

namespace sgpc {
namespace {

constexpr double kAlignedBelow = 8;       // Steps of a grid. Under this tolerance, cells are made of whole steps.
constexpr double kFarthestCell = 0x1p40;  // From zero. Float64 still places a point well inside such a cell.
constexpr double kLargestHalf = 65504;
constexpr double kLargestDouble = 0x1p500;
constexpr double kLargestInteger = 0x1p50;
constexpr double kArithmeticError = 0x1p-49;  // Of locating a point and placing it again, over the largest coordinate.

// A spinning sensor at the origin sees most points within this distance, and between these slopes.
constexpr double kSensorReach = 120;  // Metres.
constexpr double kSteepestUp = 0.45;
constexpr double kSteepestDown = -0.7;
constexpr size_t kSensorSample = 256;  // Rows.
constexpr double kShareInSight = 0.75;
constexpr size_t kRowsPerLowPoint = 10;  // It also sees the ground below it.

bool looks_like_a_scan(const Points& points, const Cloud& cloud) {
  if (cloud.unit == Unit::degrees) return false;
  const double reach = kSensorReach / metres_per_height(cloud);
  const Array<int32_t> rows = spread_rows(points.size(), kSensorSample);
  size_t in_sight = 0;
  size_t below = 0;
  for (const int32_t row : rows) {
    const double x = points.axes[0][row];
    const double y = points.axes[1][row];
    const double z = points.axes[2][row];
    const double flat = std::sqrt(x * x + y * y);
    in_sight += flat < reach && z < kSteepestUp * flat && z > kSteepestDown * flat;
    below += z < 0;
  }
  return in_sight > kShareInSight * rows.size() && kRowsPerLowPoint * below > rows.size();
}

// The largest power of two that divides every coordinate, if it is over `finest`. Voxels have one, in floats too.
std::optional<double> common_step(const Points& points, double finest) {
  double per_step = 1 / kWidest;
  for (const Array<double>& axis : points.axes) {
    for (const double value : axis) {
      while (value != 0 && (std::abs(value * per_step) < 1 || value * per_step != std::trunc(value * per_step))) {
        per_step *= 2;
        if (1 / per_step <= std::max(finest, kNarrowest)) return std::nullopt;
      }
    }
  }
  return 1 / per_step;
}

// None unless the points lie on a grid that is not much finer than the bound.
std::optional<Lattice> lattice_of_steps(const Points& points, const Cloud& cloud, Bound bound, const Extent& extent) {
  const std::array<double, 3> errors = bound.per_axis();
  const double finest = *std::min_element(errors.begin(), errors.end()) * 2 * kHalfDiagonal / kAlignedBelow;
  Lattice lattice;
  lattice.shape = CellShape::steps;
  if (has_own_grid(cloud)) {
    if (resolution(points, cloud) <= finest) return std::nullopt;
    lattice.steps = *cloud.grid;
  } else {
    const std::optional<double> step =
        common_step(points, std::max(finest, extent.longest_side() / (1 << kMostLevels)));
    if (!step) return std::nullopt;
    lattice.steps.scale.fill(*step);
    bound.distance /= *step;
    for (double& error : bound.axes) error /= *step;
  }
  const auto steps = whole_steps(bound, points, has_own_grid(cloud) ? cloud.grid : std::nullopt);
  for (int axis = 0; axis < 3; ++axis) lattice.sizes[axis] = 2 * std::min(double(steps[axis]), kFarthestCell) + 1;
  return lattice;
}

// Cells leave room for the rounding of their points to the cloud's number type.
Lattice lattice_of_widths(const Cloud& cloud, const Bound& bound, const Extent& extent) {
  Lattice lattice;
  const bool has_axes = *std::min_element(bound.axes.begin(), bound.axes.end()) < kUnbounded;
  lattice.shape = has_axes ? CellShape::bricks : CellShape::cubes;
  for (int axis = 0; axis < 3; ++axis) {
    const double wanted = has_axes ? 2 * bound.per_axis()[axis] : bound.distance / kHalfDiagonal;
    const double width = std::min(wanted, kWidest);
    const double farthest = has_axes ? std::max(-extent.least[axis], extent.most[axis]) : extent.largest_size();
    const double largest = width + farthest;
    const double rounding = resolution_at(largest, cloud) + kArithmeticError * largest;
    lattice.sizes[axis] = float(std::max(width * kSafety * kSafety - rounding, 0.));
  }
  return lattice;
}

// Sets the corner. False if the lattice cannot hold all points.
bool cover(Lattice& lattice, const Extent& extent) {
  constexpr double kMargin = 1. / 512;  // Of a cell, for rounding.
  for (int axis = 0; axis < 3; ++axis) {
    if (!(lattice.sizes[axis] >= kNarrowest)) return false;
    const auto in_cells = [&](double value) {
      const double steps = (value - lattice.steps.offset[axis]) / lattice.steps.scale[axis];
      return (steps + (lattice.shape == CellShape::steps ? 0.5 : 0)) / lattice.sizes[axis];
    };
    const auto [least, most] = std::minmax({in_cells(extent.least[axis]), in_cells(extent.most[axis])});
    const double first = std::floor(least - kMargin);
    if (!(std::abs(first) < kFarthestCell && most + kMargin - first < 1 << kMostLevels)) return false;
    lattice.first[axis] = int64_t(first);
  }
  const auto is_within_cells = [&](double value, int axis) {
    const double cells = (value - lattice.corner()[axis]) / lattice.widths()[axis];
    return cells >= 0 && cells < (1 << kMostLevels) - kMargin / 2;
  };
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_within_cells(extent.least[axis], axis) || !is_within_cells(extent.most[axis], axis)) return false;
  }
  return true;
}

bool centres_keep(const Tree& tree, const Points& points, const Cloud& cloud, const Bound& bound) {
  const Points centres = tree.lattice.centres(tree.cells.keys, cloud);
  bool holds = true;
  size_t cell = 0;
  for (const Member& member : tree.cells.members) {
    cell += member.key != tree.cells.keys[cell];
    double squared = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double error = std::abs(centres.axes[axis][cell] - points.axes[axis][member.row]);
      holds &= error <= std::min(bound.axes[axis], bound.distance);
      squared += error * error;
    }
    holds &= squared <= bound.distance * bound.distance;
  }
  return holds;
}

// Of a coordinate in a tree. Float64 holds such integers with room to spare, and the squares of such floats.
double largest_storable(NumberType type) {
  if (type == NumberType::f16) return kLargestHalf;
  if (type == NumberType::f32) return std::numeric_limits<float>::max();
  return is_float(type) ? kLargestDouble : kLargestInteger;
}

}  // namespace

std::optional<Tree> grow_tree(const Points& points, const Cloud& cloud, const Bound& bound) {
  const Extent extent = SGPC_DISPATCH(extent_of)(points);
  const double largest = extent.largest_size();
  const NumberType type = cloud.point_type();
  if (largest > largest_storable(type)) return std::nullopt;

  const auto grown_in = [&](std::optional<Lattice> lattice) -> std::optional<Tree> {
    if (!lattice || !cover(*lattice, extent)) return std::nullopt;
    // Cubes keep the bound by their width alone, unless they reach to infinity.
    const bool has_cubes = lattice->shape == CellShape::cubes;
    if (has_cubes && is_float(type) && largest + lattice->sizes[0] > largest_storable(type)) return std::nullopt;
    lattice->has_sensor = looks_like_a_scan(points, cloud);
    Tree tree{*lattice, group_by_key(SGPC_DISPATCH(locate_points)(points, lattice->corner(), lattice->widths()))};
    if (!has_cubes && !centres_keep(tree, points, cloud, bound)) return std::nullopt;
    return tree;
  };
  if (auto tree = grown_in(lattice_of_steps(points, cloud, bound, extent))) return tree;
  return grown_in(lattice_of_widths(cloud, bound, extent));
}

}  // namespace sgpc
