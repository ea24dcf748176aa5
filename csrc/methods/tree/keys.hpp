// A cell's key is its coordinates with their bits interleaved, x lowest: Morton order. So a cell's parent is its key
// over 8, and the cells of any branch lie together.
#pragma once

#include <array>
#include <cstdint>

#include "util/array.hpp"
#include "util/portable.hpp"

namespace sgpc {

using Key = uint64_t;
using Keys = Array<Key>;  // Rising, and without repeats.

constexpr int kMostLevels = 20;  // Bits of a coordinate.

// Puts two zeros after each bit.
SGPC_INLINE Key spread_bits(Key bits) {
  bits = (bits | bits << 32) & 0x1F00000000FFFF;
  bits = (bits | bits << 16) & 0x1F0000FF0000FF;
  bits = (bits | bits << 8) & 0x100F00F00F00F00F;
  bits = (bits | bits << 4) & 0x10C30C30C30C30C3;
  return (bits | bits << 2) & 0x1249249249249249;
}

SGPC_INLINE Key key_of(uint32_t x, uint32_t y, uint32_t z) {
  return spread_bits(x) | spread_bits(y) << 1 | spread_bits(z) << 2;
}

SGPC_INLINE int32_t coordinate_of(Key key, int axis) {
  Key bits = key >> axis & 0x1249249249249249;
  bits = (bits | bits >> 2) & 0x10C30C30C30C30C3;
  bits = (bits | bits >> 4) & 0x100F00F00F00F00F;
  bits = (bits | bits >> 8) & 0x1F0000FF0000FF;
  bits = (bits | bits >> 16) & 0x1F00000000FFFF;
  return int32_t((bits | bits >> 32) & 0x1FFFFF);
}

// A byte for each cell of a level. Bit 4 z + 2 y + x says that the cell has that child.
using Occupancy = Array<uint8_t>;

inline constexpr std::array<uint8_t, 256> kChildCounts = [] {
  std::array<uint8_t, 256> counts{};
  for (int occupancy = 1; occupancy < 256; ++occupancy) counts[occupancy] = counts[occupancy / 2] + occupancy % 2;
  return counts;
}();

// The levels from the root down to these cells, of which there must be some.
int depth_of(const Keys& keys);

// Replaces the cells by their parents, and returns the parents' occupancy.
Occupancy ascend(Keys& keys);

size_t count_children(const Occupancy& occupancy);

Keys children_of(const Keys& keys, const Occupancy& occupancy);

}  // namespace sgpc
