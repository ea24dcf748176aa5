// Occupied cells of a grid, as sorted keys, and the walk that finds each one's neighbours.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "util/portable.hpp"

namespace sgpc {

// A key is z, y and x in 21 bits each. Coordinates stay under 2^20, so that a step off an edge finds nothing.
using Key = int64_t;
constexpr int kAxisBits = 21, kMostLevels = 20;
constexpr Key kAlongY = Key{1} << kAxisBits, kAlongZ = kAlongY << kAxisBits;

constexpr Key key_of(int64_t x, int64_t y, int64_t z) { return x + y * kAlongY + z * kAlongZ; }
constexpr int32_t coordinate(Key key, int axis) { return int32_t(key >> (axis * kAxisBits)) & ((1 << kAxisBits) - 1); }

// The distinct keys of some rows. Cell i holds rows[starts[i]] to rows[starts[i + 1] - 1], in their first order.
struct Grouping {
  std::vector<Key> keys;
  std::vector<int32_t> rows, starts;
};

// Groups by the cells that are 2^`levels` times as wide.
Grouping group_cells(const Key* keys, size_t count, int levels);

// For (count, 3) points in cell widths from the grid's corner: their keys, and their places inside their cells.
// Returns false if one lies outside the grid.
bool locate_points(const double* points, size_t count, const double* corner, const double* widths, Key* keys,
                   float* places);

// For each cell of a grouping, its first row with its most common label.
std::vector<int32_t> typical_rows(const int32_t* rows, const int32_t* starts, size_t cells, const int64_t* labels);

// For each cell: the two nearest before the previous one, and how it lies to those three. See Surroundings.
void earlier_neighbours(const Key* keys, size_t count, int32_t* up, int32_t* side, uint8_t* kinds);

// Visits the cells within two steps of each cell in turn. Cells must be asked for in rising order.
class Window {
 public:
  static constexpr int kSlots = 125, kCentre = 62;

  Window(const Key* keys, size_t count, size_t first) : keys_(keys, keys + count) {
    keys_.resize(count + 5, INT64_MAX);
    for (int row = 0; row < 25 && first < count; ++row) {
      cursors_[row] = int32_t(std::lower_bound(keys, keys + count, keys[first] + start_of(row)) - keys);
    }
  }

  // Calls visit(slot, index), where slot is 25 (dz + 2) + 5 (dy + 2) + dx + 2, for the first `Rows` values of dz and
  // dy.
  template <int Rows = 25, class Visit>
  SGPC_INLINE void around(size_t cell, Visit visit) {
    // Gathered without branches first: whether a slot is occupied cannot be foreseen.
    int32_t slots[kSlots + 5], indices[kSlots + 5], found = 0;
    const Key* keys = keys_.data();
    for (int row = 0; row < Rows; ++row) {
      const Key low = keys[cell] + start_of(row);
      int32_t at = cursors_[row];
      at += (keys[at] < low) + (keys[at + 1] < low);
      while (keys[at] < low) ++at;
      cursors_[row] = at;
      int32_t inside = 0;
      SGPC_UNROLLED for (int i = 0; i < 5; ++i) {
        const uint64_t step = uint64_t(keys[at + i]) - uint64_t(low);
        slots[found + i] = int32_t(5 * row + step), indices[found + i] = at + i, inside += step < 5;
      }
      found += inside;
    }
    for (int i = 0; i < found; ++i) visit(slots[i], indices[i]);
  }

 private:
  static constexpr Key start_of(int row) { return key_of(-2, row % 5 - 2, row / 5 - 2); }

  std::vector<Key> keys_;
  int32_t cursors_[25] = {};
};

}  // namespace sgpc
