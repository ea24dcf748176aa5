#include "methods/tree/lattice.hpp"

#include <algorithm>
#include <cmath>

namespace sgpc {

// A decoder has no row to take a latitude from, and z needs none.
double metres_per_height(const Cloud& cloud) { return metres_per_unit(slice(cloud, 0, 0))[2]; }

double resolution_at(double size, const Cloud& cloud) {
  Points point;
  point.axes.fill({size});
  return resolution(point, cloud);
}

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
  // Their sum could otherwise be a NaN, whose bits differ between processors.
  for (int axis = 0; axis < 3 && !stream.is_writing(); ++axis) {
    expect(std::isfinite(lattice.corner()[axis]) && std::isfinite(lattice.widths()[axis]), "its cells are infinite");
  }
}

}  // namespace sgpc
