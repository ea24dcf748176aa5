#include "methods/octree/block_stats.hpp"

#include <cmath>

#include "entropy/logistic.hpp"
#include "fields/sample.hpp"
#include "fields/scalar.hpp"
#include "methods/tree/level.hpp"

namespace sgpc {
namespace {

constexpr int kFewestPoints = 48;      // Of a block that stores its statistics.
constexpr double kRoundsUpFrom = 0.7;  // Of an offset's step. Smaller offsets are cheaper, so they get more.
constexpr int kMostDensity = 15;
constexpr int kMostOffset = kOffsetSteps / 2;
constexpr int kSlowness = 6;  // Of the biases' learning.

std::vector<Block> find_blocks(const Keys& keys, Keys& block_keys) {
  std::vector<Block> blocks;
  for (size_t cell = 0; cell < keys.size();) {
    Block& block = blocks.emplace_back();
    block.first_cell = int32_t(cell);
    block_keys.push_back(keys[cell] >> 3 * kBlockLevels);
    for (; cell < keys.size() && keys[cell] >> 3 * kBlockLevels == block_keys.back(); ++cell) {
      for (int axis = 0; axis < 3; ++axis) {
        const auto place = int32_t((keys[cell] >> axis & 1) | (keys[cell] >> (axis + 2) & 2));
        block.middle[axis] += place;
        block.spread[axis] += place * place;
      }
    }
    const int32_t count = int32_t(cell) - block.first_cell;
    block.cell_count = count;
    for (int axis = 0; axis < 3; ++axis) {
      const int32_t sum = block.middle[axis];
      block.spread[axis] = 256 * (block.spread[axis] * count - sum * sum) / (count * count);
      block.middle[axis] = 256 * sum / count;
    }
  }
  return blocks;
}

int density_of(int32_t points, int32_t cells) {
  return clamped(int(1.5 + rough_log2(double(points) / cells)), 1, kMostDensity);
}

void measure(Block& block, const Cells& cells) {
  const int32_t first = cells.starts[block.first_cell];
  const int32_t count = cells.starts[block.first_cell + block.cell_count] - first;
  if (count < kFewestPoints) return;
  block.density = density_of(count, block.cell_count);
  std::array<int64_t, 3> sums{};
  for (int32_t member = first; member < first + count; ++member) {
    for (int axis = 0; axis < 3; ++axis) sums[axis] += place_along(cells.members[member].place, axis);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double offset = ((double(sums[axis]) / count + 0.5) / (1 << kPlaceBits) - 0.5) * kOffsetSteps;
    block.offsets[axis] = int32_t(offset + std::copysign(1 - kRoundsUpFrom, offset));
  }
}

// Each decision's logit is a sum of biases, one for each context, which learn as they go.
class StatsCoder {
 public:
  // `before` are the blocks next to this one along x and y, or null. `range` is the class of its distance.
  template <class Coder>
  void code(Coder& coder, Block& block, const std::array<const Block*, 2>& before, int range) {
    code_density(coder, block, before, range);
    for (int axis = 0; block.density > 0 && axis < 3; ++axis) code_offset(coder, block, before, axis);
  }

 private:
  static constexpr int kDensities = kMostDensity + 1;
  static constexpr int kSizes = 12;  // Classes of a block's number of cells.
  static constexpr int kRanges = 16;
  static constexpr int kSpreads = 5;
  static constexpr int kDecisions = 2 * kMostOffset;  // Of an offset: whether it is 0, its sign, and each step on.

  static int size_class(const Block& block) { return std::min(int(2 * rough_log2(block.cell_count)), kSizes - 1); }

  // Offsets are large only across a flat surface, along an axis on which the cells hardly spread.
  static int spread_class(const Block& block, int axis) {
    const int32_t spread = block.spread[axis];
    return (spread > 2) + (spread > 25) + (spread > 51) + (spread > 128);
  }

  // In unary, from the least that a block of its size can store.
  template <class Coder>
  void code_density(Coder& coder, Block& block, const std::array<const Block*, 2>& before, int range) {
    const int size = size_class(block);
    const int least = density_of(kFewestPoints, block.cell_count);
    int density = 0;
    while (density < kMostDensity) {
      const int next = std::max(density + 1, least);
      const auto beside = [&](int axis) -> int32_t& {
        const Block* other = before[axis];
        int context = 0;
        if (other) context = other->density == 0 ? 1 : 4 + clamped(other->density - next, -2, 2);
        return density_by_neighbour_[axis][density > 0][context];
      };
      const bool is_more = code_mixed_bit<kSlowness>(
          coder, block.density > density, beside(0), beside(1), density_by_size_[density > 0][size],
          density_by_level_[density > 0][next], density_by_range_[clamped(range + next, 0, kRanges - 1)]);
      if (!is_more) break;
      density = next;
    }
    block.density = density;
  }

  template <class Coder>
  void code_offset(Coder& coder, Block& block, const std::array<const Block*, 2>& before, int axis) {
    const int is_height = axis == 2;
    const int spread = spread_class(block, axis);
    const int layers = spread == 0 || spread == kSpreads - 1 ? 0 : 1 + block.middle[axis] % 256 / 128;
    std::array<int32_t*, 2> by_neighbour;
    for (int side = 0; side < 2; ++side) {
      const Block* other = before[side];
      const bool tells = other && other->density > 0 && side != axis && spread < 3;
      // Where its points lie, seen from the middle of this block's cells.
      const int seen =
          tells ? other->offsets[axis] + (other->middle[axis] - block.middle[axis]) * kOffsetSteps / 256 : 0;
      by_neighbour[side] = offset_by_neighbour_[side][tells ? 1 + kMostOffset + within(seen, kMostOffset) : 0];
    }
    const auto decide = [&](int decision, bool value) {
      return code_mixed_bit<kSlowness>(coder, value, 0, offset_by_spread_[is_height][spread][decision],
                                       offset_by_layers_[spread][layers][decision], by_neighbour[0][decision],
                                       by_neighbour[1][decision]);
    };
    int32_t& offset = block.offsets[axis];
    if (!decide(0, offset != 0)) return;
    const bool is_negative = decide(1, offset < 0);
    int size = 1;
    while (size < kMostOffset && decide(2 * size + is_negative, std::abs(offset) > size)) ++size;
    offset = is_negative ? -size : size;
  }

  int32_t density_by_size_[2][kSizes] = {};
  int32_t density_by_level_[2][kDensities] = {};
  int32_t density_by_range_[kRanges] = {};
  int32_t density_by_neighbour_[2][2][7] = {};
  int32_t offset_by_spread_[2][kSpreads][kDecisions] = {};
  int32_t offset_by_layers_[kSpreads][3][kDecisions] = {};
  int32_t offset_by_neighbour_[2][2 * kMostOffset + 2][kDecisions] = {};
};

// Grows by 1 as the density of a sensor's points halves.
int range_class(Key block, const Viewpoint& view) {
  if (!view.has_sensor) return 0;
  const double x = coordinate_of(block, 0) + 0.5 - view.sensor[0];
  const double y = coordinate_of(block, 1) + 0.5 - view.sensor[1];
  return int(rough_log2(x * x + y * y + 1));
}

}  // namespace

BlockStats code_block_stats(Stream& stream, const Cells& cells, const Viewpoint& view) {
  Keys block_keys;
  BlockStats stats{0, find_blocks(cells.keys, block_keys)};
  bool has_any = false;
  if (stream.is_writing()) {
    stats.usual_density = int32_t(0.5 + 4 * rough_log2(double(cells.members.size()) / cells.size()));
    for (Block& block : stats.blocks) {
      measure(block, cells);
      has_any |= block.density > 0;
    }
  }
  const int header = stream.uint(2 * stats.usual_density + has_any, 255, "the usual density");
  stats.usual_density = header / 2;
  if (header % 2 == 0) return stats;

  const Level level(block_keys);
  const Viewpoint block_view = view.coarser(kBlockLevels);
  StatsCoder model;
  code_block(stream, [&](auto& coder) {
    for (size_t index = 0; index < level.size(); ++index) {
      const auto block_at = [&](int neighbour) {
        const int32_t other = level.neighbour(index, neighbour);
        return other < 0 ? nullptr : &stats.blocks[other];
      };
      model.code(coder, stats.blocks[index], {block_at(adjacent(-1, 0, 0)), block_at(adjacent(0, -1, 0))},
                 range_class(block_keys[index], block_view));
    }
  });
  return stats;
}

}  // namespace sgpc
