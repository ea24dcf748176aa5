// The cells of one level of a tree, each with its neighbours. A child's neighbours are children of its parent's
// neighbours, so they are handed down from the root and never searched for.
#pragma once

#include "methods/tree/keys.hpp"

namespace sgpc {

constexpr int kAdjacent = 27;  // A cell and those that touch it.

// The index of the neighbour that is -1, 0 or 1 steps away along each axis.
constexpr int adjacent(int x, int y, int z) { return 9 * (z + 1) + 3 * (y + 1) + x + 1; }

struct Cell {
  // Bit 25 z + 5 y + x says that the cell at x - 2, y - 2, z - 2 from this one is occupied. The last three bits say
  // which child this is.
  uint64_t window[2];
  int32_t coordinates[3];
  int32_t neighbours[kAdjacent];  // Each one's index plus 1, or 0 if it is empty.
};

class Level {
 public:
  // The level that holds these cells. There is room for it to grow to `room` cells without a copy.
  explicit Level(const Keys& keys, size_t room = 0);

  // Becomes the next level down.
  void descend(const Occupancy& occupancy);

  size_t size() const { return cells_.size(); }
  const Cell& operator[](size_t index) const { return cells_[index]; }

 private:
  struct UnsetCell : Cell {
    UnsetCell() {}  // A vector would otherwise fill each with zeros.
  };

  Array<UnsetCell> cells_;
};

}  // namespace sgpc
