// The grid of cells that a chunk's points fall in.
#pragma once

#include <optional>

#include "cloud/bound.hpp"
#include "methods/tree/cells.hpp"
#include "methods/tree/viewpoint.hpp"
#include "util/stream.hpp"

namespace sgpc {

constexpr double kHalfDiagonal = 0.8660254037844386;  // Of a cube of width 1.

// Of a cell's size, and of a step that is a power of two. They are well inside float32.
constexpr int kLargestExponent = 100;
constexpr double kNarrowest = 0x1p-100;
constexpr double kWidest = 0x1p100;

inline bool has_own_grid(const Cloud& cloud) { return cloud.grid && cloud.point_type() == NumberType::f64; }
double metres_per_height(const Cloud& cloud);
// The step between the coordinates that the cloud can store, up to this size.
double resolution_at(double size, const Cloud& cloud);

enum class CellShape : uint8_t {
  cubes,
  bricks,  // A width for each axis.
  steps,   // An odd number of steps along each axis, so that centres lie on the cloud's grid.
};

struct Lattice {
  CellShape shape = CellShape::cubes;
  bool has_sensor = false;         // A spinning one, at the cloud's origin.
  int coarsening = 0;              // Cells are 2 to this power times as wide as `sizes` says, from the same corner.
  std::array<double, 3> sizes{};   // Of a cell: float32 widths, or whole steps.
  std::array<int64_t, 3> first{};  // The corner, in cells from zero.
  Grid steps{{1, 1, 1}, {}};       // What `sizes` counts: the cloud's own grid, or a power of two.

  std::array<double, 3> widths() const;  // Negative where the grid's scale is.
  std::array<double, 3> corner() const;
  Lattice coarser(int levels) const;
  Viewpoint viewpoint(const Cloud& cloud) const;

  // As the cloud stores them.
  Points centres(const Keys& keys, const Cloud& cloud) const;
};

void code_lattice(Stream& stream, Lattice& lattice, const Cloud& cloud);

struct Tree {
  Lattice lattice;
  Cells cells;  // Its leaves.
};

// The widest cells whose stored centres keep `bound` for the cloud's `points`, which hold no missed shot. None if the
// bound is too fine for the cloud's span or number type. In cubes, so does any point within half a diagonal of them.
std::optional<Tree> grow_tree(const Points& points, const Cloud& cloud, const Bound& bound);

}  // namespace sgpc
