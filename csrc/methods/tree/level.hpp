// The cells of one level of a tree, and what lies around each. A child's neighbours are children of its parent's
// neighbours, so they are handed down from the root and never searched for.
#pragma once

#include "methods/tree/keys.hpp"

namespace sgpc {

constexpr int kAdjacent = 27;  // A cell and those that touch it.

// The index of the neighbour that is -1, 0 or 1 steps away along each axis.
constexpr int adjacent(int x, int y, int z) { return 9 * (z + 1) + 3 * (y + 1) + x + 1; }
constexpr std::array<int, 3> steps_to(int neighbour) {
  return {neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
}

// A cell of the level above, and which of the 6 by 6 by 6 cells under it and its neighbours are occupied.
struct Parent {
  Parent() {}  // A vector would otherwise fill each with zeros.

  // Word 3 (z / 2) + y / 2 has the row at y and z in its byte 2 (z % 2) + y % 2. Bit x of a row is a cell.
  uint32_t rows[9];
  int32_t coordinates[3];
};

// Each one's index plus 1, or 0 if it is empty.
struct Neighbours {
  Neighbours() {}

  int32_t numbers[kAdjacent + 1];  // The last is spare, so that each three can be copied as four.
};

class Level {
 public:
  // The level that holds these cells.
  explicit Level(const Keys& keys);

  // Becomes the next level down.
  void descend(const Occupancy& occupancy);

  size_t size() const { return size_; }
  const Parent& parent_of(size_t cell) const { return parents_[slots_[cell] >> 3]; }
  int child_number(size_t cell) const { return slots_[cell] & 7; }
  int32_t coordinate(size_t cell, int axis) const {
    return 2 * parent_of(cell).coordinates[axis] + (child_number(cell) >> axis & 1);
  }

  // A processor cannot follow dozens of runs through a level by itself. A cell past the last is ignored.
  SGPC_INLINE void prefetch(size_t cell) const {
    constexpr size_t kSlotsAhead = 16;
    if (cell + kSlotsAhead >= size_) return;
    __builtin_prefetch(&slots_[cell + kSlotsAhead]);
    __builtin_prefetch(&parent_of(cell + kSlotsAhead / 2 + 4).coordinates[2]);
    __builtin_prefetch(&neighbours_[cell + 2].numbers[11]);
    __builtin_prefetch(&neighbours_[cell + 2].numbers[kAdjacent]);
  }

  // The index of one neighbour, or -1.
  int32_t neighbour(size_t cell, int which) const;
  // Those of all cells, until the next descent.
  const Neighbours* all_neighbours();

 private:
  size_t size_ = 1;
  Array<Parent> parents_;
  Array<int32_t> slots_;  // Of each cell: 8 times its parent's index, plus its number as a child.

  // By a parent's index plus 1.
  Occupancy occupancy_;
  Array<int32_t> first_children_;

  // These are the parents' until all are asked for: the leaves of a tree seldom need their own.
  Array<Neighbours> neighbours_;
  bool has_own_neighbours_ = true;
};

}  // namespace sgpc
