// A chunk's grid of cells, and which of them are occupied.
#pragma once

#include "version1/columns.hpp"
#include "version1/octree/viewpoint.hpp"

namespace sgpc::version1 {

using Vector = std::array<double, 3>;

struct Lattice {
  Vector corner;
  Vector finest_widths;
  std::array<int64_t, 3> first;  // The corner, in the finest cells from zero.
  bool has_sensor;               // At the cloud's origin.
  int coarsening;                // Cells are 2 to this power times as wide as the finest, from the same corner.
  double metres_per_unit;        // Along z.

  Lattice coarser(int levels) const;
  Vector widths() const;
  Vector sensor() const;  // In cell widths from the corner.
  Viewpoint view() const;
};

struct Tree {
  Lattice lattice;
  std::vector<Key> keys;  // In rising order.
};

// Each has at most `most` cells, which is at least 1.
Tree read_tree(Stream& stream, size_t most, const Cloud& cloud, const Network& occupancy);
Tree read_refinement(Stream& stream, size_t most, const Tree& base, const Network& occupancy);

// Each cell's earlier neighbours, as the context of a column with one row a cell.
struct CellNeighbours {
  explicit CellNeighbours(const std::vector<Key>& keys);
  Choice choice() const { return neighbours(up.data(), side.data(), context_ids.data()); }

  Rows up, side;
  ContextIds context_ids;
};

}  // namespace sgpc::version1
