#include "methods/tree/level.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace sgpc {
namespace {

// Parents whose blocks are all written before any is read. A processor stalls on a load that spans fresh stores.
constexpr size_t kBatch = 32;

// For each occupancy.
struct ChildTables {
  uint32_t rows[256] = {};          // As in `Parent`.
  int32_t numbers[256][8] = {};     // Of its children, in order.
  int32_t ranks[256][8] = {};       // For each number: the child's place among them from 1, or 0.
  int32_t is_present[256][8] = {};  // For each number: -1 or 0.

  constexpr ChildTables() {
    for (int occupancy = 0; occupancy < 256; ++occupancy) {
      for (int child = 0, found = 0; child < 8; ++child) {
        if (!(occupancy >> child & 1)) continue;
        rows[occupancy] |= 1u << (8 * (child / 2) + child % 2);
        numbers[occupancy][found++] = child;
        ranks[occupancy][child] = found;
        is_present[occupancy][child] = -1;
      }
    }
  }
};
constexpr ChildTables kChildren;

// A cell's children: each one's index plus 1, or 0.
struct Family {
  Family() {}

  int32_t children[8];
};

// The 4 by 4 by 4 cells that are a parent's children or touch them.
struct Block {
  int32_t numbers[64 + 1];

  SGPC_INLINE void fill(const Neighbours& neighbours, const Family* families) {
    SGPC_UNROLLED for (int row = 0; row < 16; ++row) {
      // Among the six rows under the parent's neighbours.
      const int y = row % 4 + 1;
      const int z = row / 4 + 1;
      const int32_t* three = neighbours.numbers + 9 * (z / 2) + 3 * (y / 2);
      const int first = 4 * (z % 2) + 2 * (y % 2);
      numbers[4 * row] = families[three[0]].children[first + 1];
      std::memcpy(&numbers[4 * row + 1], &families[three[1]].children[first], 2 * sizeof(int32_t));
      numbers[4 * row + 3] = families[three[2]].children[first];
    }
    numbers[64] = 0;
  }

  SGPC_INLINE void copy_around(int child, Neighbours& neighbours) const {
    const int32_t* first = numbers + (child & 1) + 2 * (child & 2) + 4 * (child & 4);
    SGPC_UNROLLED for (int row = 0; row < 9; ++row) {
      std::memcpy(neighbours.numbers + 3 * row, first + 16 * (row / 3) + 4 * (row % 3), 4 * sizeof(int32_t));
    }
  }
};

}  // namespace

Level::Level(const Keys& keys) : parents_(1), slots_(1) {
  std::vector<Occupancy> upward;
  for (Keys above = keys; above.back() != 0;) upward.push_back(ascend(above));
  Parent& above_root = parents_[0];
  std::fill_n(above_root.rows, 9, 0);
  std::fill_n(above_root.coordinates, 3, 0);
  above_root.rows[4] = 1 << 2;
  neighbours_.reserve(upward.empty() ? 1 : upward[0].size());
  Neighbours& of_root = neighbours_.emplace_back();
  std::fill_n(of_root.numbers, kAdjacent + 1, 0);
  of_root.numbers[adjacent(0, 0, 0)] = 1;
  for (; !upward.empty(); upward.pop_back()) descend(upward.back());
}

void Level::descend(const Occupancy& occupancy) {
  const Neighbours* neighbours = all_neighbours();
  occupancy_.assign(1, 0);
  occupancy_.insert(occupancy_.end(), occupancy.begin(), occupancy.end());
  first_children_.assign(size_ + 2, 0);
  Array<uint32_t> own_rows(size_ + 1);
  for (size_t number = 1; number <= size_; ++number) {
    own_rows[number] = kChildren.rows[occupancy_[number]];
    first_children_[number + 1] = first_children_[number] + kChildCounts[occupancy_[number]];
  }

  Array<Parent> parents(size_);
  Array<int32_t> slots(first_children_.back() + 8);
  for (size_t cell = 0; cell < size_; ++cell) {
    Parent parent;
    SGPC_UNROLLED for (int word = 0; word < 9; ++word) {
      const int32_t* three = neighbours[cell].numbers + 3 * word;
      parent.rows[word] = own_rows[three[0]] + 4 * own_rows[three[1]] + 16 * own_rows[three[2]];
    }
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) parent.coordinates[axis] = coordinate(cell, axis);
    parents[cell] = parent;
    // All eight, without a branch. The next cell's children overwrite those that are spare.
    int32_t* first_slot = &slots[first_children_[cell + 1]];
    const int32_t* numbers = kChildren.numbers[occupancy[cell]];
    SGPC_VECTOR_LOOP for (int child = 0; child < 8; ++child) first_slot[child] = 8 * int32_t(cell) + numbers[child];
  }
  size_ = first_children_.back();
  parents_ = std::move(parents);
  slots_ = std::move(slots);
  has_own_neighbours_ = false;
}

int32_t Level::neighbour(size_t cell, int which) const {
  if (has_own_neighbours_) return neighbours_[cell].numbers[which] - 1;
  int of_parent = 0;
  int child = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const int place = 2 + (child_number(cell) >> axis & 1) + steps_to(which)[axis];
    of_parent = 3 * of_parent + place / 2;
    child = 2 * child + place % 2;
  }
  const int32_t number = neighbours_[slots_[cell] >> 3].numbers[of_parent];
  const int32_t rank = kChildren.ranks[occupancy_[number]][child];
  return rank ? first_children_[number] + rank - 1 : -1;
}

const Neighbours* Level::all_neighbours() {
  if (has_own_neighbours_) return neighbours_.data();
  Array<Family> families(parents_.size() + 1);
  for (size_t number = 0; number < families.size(); ++number) {
    const int32_t first = first_children_[number];
    const int children = occupancy_[number];
    SGPC_VECTOR_LOOP for (int child = 0; child < 8; ++child) {
      families[number].children[child] =
          (first + kChildren.ranks[children][child]) & kChildren.is_present[children][child];
    }
  }
  // From the last, so that children only overwrite parents that are done with.
  neighbours_.resize(size_);
  Neighbours* neighbours = neighbours_.data();
  const int32_t* slots = slots_.data();
  Block blocks[kBatch];
  for (size_t end = parents_.size(), begin; end > 0; end = begin) {
    begin = end - std::min(end, kBatch);
    for (size_t parent = end; parent-- > begin;) blocks[parent - begin].fill(neighbours[parent], families.data());
    const int32_t first = first_children_[begin + 1];
    for (int32_t cell = first_children_[end + 1]; cell-- > first;) {
      blocks[(slots[cell] >> 3) - begin].copy_around(slots[cell] & 7, neighbours[cell]);
    }
  }
  has_own_neighbours_ = true;
  return neighbours;
}

}  // namespace sgpc
