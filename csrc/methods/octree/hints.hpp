// What the folding network is told beyond the cells themselves. A block of 4 by 4 by 4 cells that holds many points
// gives their density, and their mean place inside their cells.
#pragma once

#include <array>
#include <vector>

#include "methods/tree/cells.hpp"
#include "methods/tree/viewpoint.hpp"
#include "util/stream.hpp"

namespace sgpc {

constexpr int kBlockLevels = 2;
constexpr int kOffsetSteps = 8;  // In a cell's width.

struct Block {
  int32_t first_cell = 0;
  int32_t cell_count = 0;
  std::array<int32_t, 3> middle{};  // The mean place of its cells in it, in 256ths of a cell.
  std::array<int32_t, 3> spread{};  // Their variance, in 256ths.

  int32_t density = 0;               // 0 without a hint. Otherwise 1 plus log2 of the points a cell.
  std::array<int32_t, 3> offsets{};  // From the cells' centres, in kOffsetSteps.
};

struct Hints {
  int32_t usual_density = 0;  // 4 log2 of the chunk's points a cell.
  std::vector<Block> blocks;  // In order.
};

// Writes the hints, or reads them. A decoder's `cells` have only their keys.
Hints code_hints(Stream& stream, const Cells& cells, const Viewpoint& view);

}  // namespace sgpc
