// Side information for the folding network. A block of 4 by 4 by 4 cells that holds many points stores their density,
// and their mean place inside their cells.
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

  int32_t density = 0;               // 0 if it stores nothing. Otherwise 1 plus log2 of the points a cell.
  std::array<int32_t, 3> offsets{};  // From the cells' centres, in kOffsetSteps.
};

struct BlockStats {
  int32_t usual_density = 0;  // 4 log2 of the chunk's points a cell.
  std::vector<Block> blocks;  // In order.
};

// Writes the statistics, or reads them. A decoder's `cells` have only their keys.
BlockStats code_block_stats(Stream& stream, const Cells& cells, const Viewpoint& view);

}  // namespace sgpc
