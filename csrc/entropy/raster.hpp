// How rows are laid out for the lane coder. A lane is a sequence of cells, and at each step all lanes code one cell
// together. So a cell may be predicted from any cell of an earlier step, and from none of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "util/array.hpp"

namespace sgpc {

constexpr int kLaneGroup = 16;  // Lanes in the widest vector. A step has a multiple of this many cells.
constexpr int kMostLanes = 4096;
constexpr int kRingLag = 4;       // Steps by which a ring follows the one above, so that it sees 3 columns ahead there.
constexpr int kMarginSteps = 12;  // Of holes, before the first step and after the last.

// One number a cell, margins included. Index it with `Raster::cell`.
using Plane = Array<int32_t>;

class Raster {
 public:
  // `count` rows in their own order, as a few lanes of consecutive rows.
  static Raster of_runs(size_t count);

  // An image of `rings` by `columns` whose cells are all holes, until the caller fills `rows` and `cells`. Each ring is
  // a lane, and starts kRingLag columns earlier than the one above, wrapping around. With several `sectors`, each is an
  // image of its own: that gives a sensor with few rings enough lanes.
  static Raster of_rings(int rings, int columns, int sectors = 1);

  // The cell of a place in the image.
  int32_t cell_at(int ring, int column) const {
    const int sector = sectors == 1 ? 0 : column / steps;
    int step = column - sector * steps + first_steps_[ring];
    step -= step >= steps ? steps : 0;
    return cell(step, sector * rings + ring);
  }
  // From a cell to that of the same column in the ring above.
  int to_ring_above() const { return -kRingLag * pitch - 1; }
  int32_t cell(int step, int lane) const { return (step + kMarginSteps) * pitch + lane; }
  int step_of(int32_t cell) const { return cell / pitch - kMarginSteps; }
  size_t size() const { return size_t(steps + 2 * kMarginSteps) * pitch; }
  size_t row_count() const { return cells.size(); }

  // For a raster of runs: two rows that each row is likely to be like, or -1. Those that are not coded at an earlier
  // step are ignored.
  void link(const Array<int32_t>& up_rows, const Array<int32_t>& side_rows);

  // From one value a row to a plane with 0 in its holes, and back. Values are cut to 32 bits.
  template <class Values>
  Plane scatter(const Values& values) const {
    Plane plane(size());
    for (size_t row = 0; row < cells.size(); ++row) plane[cells[row]] = static_cast<int32_t>(values[row]);
    return plane;
  }
  template <class T>
  Array<T> gather(const Plane& plane) const {
    Array<T> values(cells.size());
    for (size_t row = 0; row < cells.size(); ++row) values[row] = static_cast<T>(plane[cells[row]]);
    return values;
  }

  int lanes = 0;
  int steps = 0;
  int pitch = 0;  // Cells from a step to the next.
  int rings = 0;  // 0 in a raster of runs. Otherwise lane l is ring l % rings of sector l / rings.
  int sectors = 1;
  Plane rows;            // Each cell's row, or -1 in a hole.
  Array<int32_t> cells;  // Each row's cell.
  Plane up, side;        // The cells of `link`, or empty. Where there is none, the lane's cell of the step before.
  Plane shares;          // Empty, or how much `up` and `side` count beside the cell before: a byte each, in 128ths.

 private:
  Raster(int lanes, int steps);

  Array<int32_t> first_steps_;  // Of each ring: the step at which it has column 0 of its sector.
};

}  // namespace sgpc
