#include "methods/tree/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace sgpc {
namespace {

constexpr double kAlignedBelow = 8;       // Steps of a grid. Under this tolerance, cells are made of whole steps.
constexpr double kFarthestCell = 0x1p40;  // From zero. Float64 still places a point well inside such a cell.
constexpr double kLargestInteger = 0x1p50;
constexpr double kNarrowest = 0x1p-100;  // Of a cell. Both limits are well inside float32.
constexpr double kWidest = 0x1p100;
constexpr int kLargestExponent = 100;         // Of a step that is a power of two.
constexpr double kArithmeticError = 0x1p-49;  // Of locating a point and placing it again, over the largest coordinate.

// A spinning sensor at the origin sees most points within this distance, and between these slopes.
constexpr double kSensorReach = 120;  // Metres.
constexpr double kSteepestUp = 0.45;
constexpr double kSteepestDown = -0.7;
constexpr size_t kSensorSample = 256;  // Rows.

bool has_own_grid(const Cloud& cloud) { return cloud.grid && cloud.point_type() == NumberType::f64; }

// Of z. A decoder has no row to take a latitude from.
double metres_per_height(const Cloud& cloud) { return metres_per_unit(slice(cloud, 0, 0))[2]; }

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
  return 4 * in_sight > 3 * rows.size() && 10 * below > rows.size();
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
Lattice lattice_of_widths(const Cloud& cloud, const Bound& bound, double largest) {
  const std::array<double, 3> errors = bound.per_axis();
  Points farthest;
  farthest.axes.fill({largest + 2 * std::min(*std::max_element(errors.begin(), errors.end()), kWidest)});
  const double rounding = resolution(farthest, cloud) + kArithmeticError * farthest.axes[0][0];

  Lattice lattice;
  const bool has_axes = *std::min_element(bound.axes.begin(), bound.axes.end()) < kUnbounded;
  lattice.shape = has_axes ? CellShape::bricks : CellShape::cubes;
  for (int axis = 0; axis < 3; ++axis) {
    const double width = has_axes ? 2 * errors[axis] : bound.distance / kHalfDiagonal;
    lattice.sizes[axis] = float(std::clamp(std::min(width, kWidest) * kSafety * kSafety - rounding, 0., kWidest));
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
  if (type == NumberType::f16) return 65504;
  return type == NumberType::f32 ? 0x1.fffffep127 : is_float(type) ? 0x1p500 : kLargestInteger;
}

}  // namespace

std::array<double, 3> Lattice::widths() const {
  std::array<double, 3> widths;
  for (int axis = 0; axis < 3; ++axis) widths[axis] = sizes[axis] * steps.scale[axis] * (1 << coarsening);
  return widths;
}

std::array<double, 3> Lattice::corner() const {
  const double half_step = shape == CellShape::steps ? 0.5 : 0;
  std::array<double, 3> corner;
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis] = (double(first[axis]) * sizes[axis] - half_step) * steps.scale[axis] + steps.offset[axis];
  }
  return corner;
}

Lattice Lattice::coarser(int levels) const {
  Lattice lattice = *this;
  lattice.coarsening += levels;
  return lattice;
}

Viewpoint Lattice::viewpoint(const Cloud& cloud) const {
  // The first test also catches what is not a number.
  const auto limited = [](double value, double least, double most) {
    return float(value > least ? std::min(value, most) : least);
  };
  Viewpoint view;
  if (!has_sensor) return view;
  view.has_sensor = true;
  view.metres = limited(std::abs(widths()[2]) * metres_per_height(cloud), 0x1p-20, 0x1p20);
  for (int axis = 0; axis < 3; ++axis) {
    view.sensor[axis] = std::nearbyint(256 * limited(-corner()[axis] / widths()[axis], -0x1p22, 0x1p22)) / 256;
  }
  return view;
}

Points Lattice::centres(const Keys& keys, const Cloud& cloud) const {
  Points points;
  for (int axis = 0; axis < 3; ++axis) {
    const double start = corner()[axis];
    const double width = widths()[axis];
    Array<double>& values = points.axes[axis];
    values.resize(keys.size());
    for (size_t cell = 0; cell < keys.size(); ++cell) {
      values[cell] = start + (coordinate_of(keys[cell], axis) + 0.5) * width;
    }
  }
  round_to_storable(points, cloud);
  return points;
}

void code_lattice(Stream& stream, Lattice& lattice, const Cloud& cloud) {
  constexpr int kShapes = 3;
  const int kind = stream.uint(int(lattice.shape) + kShapes * (lattice.has_sensor + 2 * lattice.coarsening),
                               2 * kShapes * (kMostLevels + 1) - 1, "the kind of lattice");
  lattice.shape = CellShape(kind % kShapes);
  lattice.has_sensor = kind / kShapes % 2;
  lattice.coarsening = kind / kShapes / 2;

  if (lattice.shape == CellShape::steps && has_own_grid(cloud)) {
    lattice.steps = *cloud.grid;
  } else if (lattice.shape == CellShape::steps) {
    const int64_t exponent = stream.sint(std::ilogb(lattice.steps.scale[0]));
    expect(-kLargestExponent <= exponent && exponent <= kLargestExponent, "its cells have no size");
    lattice.steps.scale.fill(std::ldexp(1., int(exponent)));
  }
  for (int axis = 0; axis < 3; ++axis) {
    double& size = lattice.sizes[axis];
    if (lattice.shape == CellShape::steps) {
      size = double(stream.uint(uint64_t(size)));
    } else {
      size = axis > 0 && lattice.shape == CellShape::cubes ? lattice.sizes[0] : stream.fixed(float(size));
    }
    expect(size >= kNarrowest && size <= kWidest, "its cells have no size");
    lattice.first[axis] = stream.sint(lattice.first[axis]);
  }
}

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
  return grown_in(lattice_of_widths(cloud, bound, largest));
}

}  // namespace sgpc
