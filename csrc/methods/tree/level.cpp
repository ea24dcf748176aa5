#include "methods/tree/level.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace sgpc {
namespace {

// A plane of cells has a byte for each row along x.
using Planes = std::array<uint64_t, 2>;

// An occupancy as its lower and upper plane.
constexpr std::array<Planes, 256> kPlanes = [] {
  std::array<Planes, 256> planes{};
  for (uint64_t occupancy = 0; occupancy < 256; ++occupancy) {
    planes[occupancy][0] = (occupancy & 3) | (occupancy >> 2 & 3) << 8;
    planes[occupancy][1] = (occupancy >> 4 & 3) | (occupancy >> 6 & 3) << 8;
  }
  return planes;
}();

// The first five cells of a plane's first five rows, as 25 bits.
SGPC_INLINE uint64_t five_by_five(uint64_t plane) {
  const uint64_t pairs = (plane & 0x1F001F001F) | (plane >> 3 & 0x03E003E0);
  return (pairs & 0x3FF) | (pairs >> 6 & 0xFFC00) | (pairs >> 12 & 0x1F00000);
}

// A cell's children.
struct Family {
  int32_t children[8];  // Each one's index plus 1, or 0.
};

// The children of a cell and of its neighbours. The arrays that it reads start with an empty cell.
class Block {
 public:
  SGPC_INLINE Block(const Cell& parent, const uint8_t* occupancy, const Family* families) {
    std::copy_n(parent.coordinates, 3, coordinates_);
    SGPC_UNROLLED for (int i = 0; i < kAdjacent; ++i) {
      const Planes& planes = kPlanes[occupancy[parent.neighbours[i]]];
      const int shift = 16 * (i / 3 % 3) + 2 * (i % 3);
      planes_[i / 9 * 2] |= planes[0] << shift;
      planes_[i / 9 * 2 + 1] |= planes[1] << shift;
    }
    SGPC_UNROLLED for (int i = 0; i < 64; ++i) {
      // Among the six children along each axis.
      const int x = i % 4 + 1;
      const int y = i / 4 % 4 + 1;
      const int z = i / 16 + 1;
      const Family& family = families[parent.neighbours[9 * (z / 2) + 3 * (y / 2) + x / 2]];
      inner_[i] = family.children[4 * (z % 2) + 2 * (y % 2) + x % 2];
    }
  }

  SGPC_INLINE void make_child(int child, Cell& cell) const {
    const int x = child & 1;
    const int y = child >> 1 & 1;
    const int z = child >> 2;
    uint64_t planes[5];
    SGPC_UNROLLED for (int i = 0; i < 5; ++i) planes[i] = five_by_five(planes_[z + i] >> (8 * y + x));
    cell.window[0] = planes[0] | planes[1] << 25 | planes[2] << 50;
    cell.window[1] = planes[2] >> 14 | planes[3] << 11 | planes[4] << 36 | uint64_t(child) << 61;
    cell.coordinates[0] = 2 * coordinates_[0] + x;
    cell.coordinates[1] = 2 * coordinates_[1] + y;
    cell.coordinates[2] = 2 * coordinates_[2] + z;
    const int32_t* first = inner_ + 16 * z + 4 * y + x;
    SGPC_UNROLLED for (int row = 0; row < 9; ++row) {
      std::memcpy(cell.neighbours + 3 * row, first + 16 * (row / 3) + 4 * (row % 3), 3 * sizeof(int32_t));
    }
  }

 private:
  uint64_t planes_[6] = {};  // 6 by 6 by 6 cells.
  int32_t inner_[64];        // The middle 4 by 4 by 4 of them.
  int32_t coordinates_[3];   // Of the parent.
};

}  // namespace

Level::Level(const Keys& keys, size_t room) {
  std::vector<Occupancy> upward;
  for (Keys above = keys; above.back() != 0;) upward.push_back(ascend(above));
  cells_.reserve(std::max(room, keys.size()));
  Cell& root = cells_.emplace_back();
  root = {{uint64_t{1} << 62, 0}, {}, {}};
  root.neighbours[adjacent(0, 0, 0)] = 1;
  for (; !upward.empty(); upward.pop_back()) descend(upward.back());
}

void Level::descend(const Occupancy& occupancy) {
  const size_t parents = size();
  Occupancy padded(parents + 1);
  std::copy(occupancy.begin(), occupancy.end(), padded.begin() + 1);
  Array<Family> families(parents + 1);
  int32_t count = 0;
  for (size_t parent = 1; parent <= parents; ++parent) {
    const int children = padded[parent];
    SGPC_UNROLLED for (int child = 0; child < 8; ++child) {
      const int32_t is_present = children >> child & 1;
      count += is_present;
      families[parent].children[child] = count & -is_present;
    }
  }
  // From the last, so that children only overwrite parents that are done with.
  cells_.resize(count);
  for (size_t parent = parents; parent-- > 0;) {
    const Block block(cells_[parent], padded.data(), families.data());
    count -= kChildCounts[occupancy[parent]];
    Cell* next = &cells_[count];
    for (unsigned left = occupancy[parent]; left; left &= left - 1) block.make_child(__builtin_ctz(left), *next++);
  }
}

}  // namespace sgpc
