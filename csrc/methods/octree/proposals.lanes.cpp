#include "methods/octree/proposals.hpp"

#include "methods/octree/set_points.hpp"
#include "methods/tree/inputs.hpp"

namespace sgpc {
namespace {

constexpr int kStatsInputs = 16;
constexpr int kOutputs = 96;  // x, y and z of each point, then the density.
constexpr int kDensityOutput = 3 * kProposedPoints;
constexpr NetworkShape kShape = {"folding", "folding", kCellInputs + kStatsInputs, {80, 48, 48}, kOutputs};
constexpr int kRecordedMembers = 16;
constexpr int kUsualPoints = 7;  // Most cells keep no more.

// What the lanes' cells know from their blocks.
class LaneStats {
 public:
  SGPC_INLINE void put(int lane, const Block& block) {
    density_[lane] = block.density;
    cell_count_[lane] = block.cell_count;
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
      offsets_[axis][lane] = block.offsets[axis];
      middle_[axis][lane] = block.middle[axis];
    }
  }

  SGPC_INLINE void set_inputs(LaneNetwork& network, int lane, const LaneCells& cells, int usual_density) const {
    const Ints has_stats = density_.vector(lane) > 0;
    const auto offset = [&](int axis) { return offsets_[axis].vector(lane) * (128 / kOffsetSteps); };
    const auto from_middle = [&](int axis) {
      return (256 * (cells.coordinates(lane, axis) & 3) - middle_[axis].vector(lane)) >> 4 & has_stats;
    };
    // The network has room for five more, which are 0.
    const Ints inputs[kStatsInputs] = {
        ints(3 * usual_density - 24),
        has_stats & kTrue,
        8 * density_.vector(lane),
        has_stats & cell_count_.vector(lane),
        cell_count_.vector(lane) - 16,
        offset(0),
        offset(1),
        offset(2),
        from_middle(0),
        from_middle(1),
        from_middle(2),
    };
    network.set_inputs(lane, inputs, kCellInputs);
  }

 private:
  LaneValues density_, cell_count_, offsets_[3], middle_[3];
};

// An output of 1 is a quarter of the cell from its centre, or twice the points.
SGPC_INLINE void add_outputs(const LaneNetwork& network, int lane, size_t first_cell, Proposals& proposals) {
  const auto byte = [&](int output) {
    return clamp(128 + (network.output(output, lane) >> (kOutputBits - 6)), 0, 255);
  };
  PackedPoint packed[kProposedPoints][kWidth];
  SGPC_UNROLLED for (int point = 0; point < kProposedPoints; ++point) {
    store(packed[point], byte(3 * point) | byte(3 * point + 1) << 8 | byte(3 * point + 2) << 16);
  }
  int32_t densities[kWidth];
  store(densities, clamp(network.output(kDensityOutput, lane) >> (kOutputBits - 4), 0, kDensities - 1));

  size_t count = proposals.packed.size();
  proposals.packed.resize(count + kWidth * kProposedPoints);
  for (int own = 0; own < kWidth && first_cell + own < proposals.densities.size(); ++own) {
    proposals.densities[first_cell + own] = uint8_t(densities[own]);
    proposals.set_starts[first_cell + own] = int32_t(count);
    const int kept = 2 * set_size(densities[own], kMostBias) - 1;
    PackedPoint* own_points = &proposals.packed[count];
    SGPC_UNROLLED for (int point = 0; point < kUsualPoints; ++point) own_points[point] = packed[point][own];
    if (kept > kUsualPoints) {
      SGPC_UNROLLED for (int point = kUsualPoints; point < kProposedPoints; ++point) {
        own_points[point] = packed[point][own];
      }
    }
    count += kept;
  }
  proposals.packed.resize(count);
}

// The targets are the number of members, then the places of evenly chosen ones.
void record(LaneNetwork& network, int lane, size_t first_cell, const Cells& cells) {
  Floats targets[1 + kRecordedMembers] = {};
  Ints is_active{};
  for (int own = 0; own < kWidth && first_cell + own < cells.size(); ++own) {
    const int64_t count = cells.count_in(first_cell + own);
    is_active[own] = -1;
    targets[0][own] = float(count);
    for (int i = 0; i < kRecordedMembers; ++i) {
      const Member& member =
          cells.members[cells.starts[first_cell + own] + (2 * i + 1) * count / (2 * kRecordedMembers)];
      PackedPoint packed = 0;
      for (int axis = 0; axis < 3; ++axis) packed |= place_along(member.place, axis) >> (kPlaceBits - 8) << 8 * axis;
      targets[1 + i][own] = float(packed);
    }
  }
  network.record(lane, targets, 1 + kRecordedMembers, is_active);
}

}  // namespace

template <>
Proposals propose_points<kTarget>(const Level& level, const BlockStats& stats, const Cells& cells,
                                  const Viewpoint& view, const Networks& networks) {
  LaneNetwork network(kShape, networks);
  Proposals proposals{Array<uint8_t>(level.size()), {}, Array<int32_t>(level.size())};
  proposals.packed.reserve(kUsualPoints * level.size() + kWidth * kProposedPoints);
  LaneCells lane_cells;
  LaneStats lane_stats;
  const Block* block = stats.blocks.data();
  for (size_t first = 0; first < level.size(); first += kBlockLanes) {
    const auto lanes = int(level.size() - first < kBlockLanes ? level.size() - first : kBlockLanes);
    for (int lane = 0; lane < lanes; ++lane) {
      const size_t cell = first + lane;
      block += int32_t(cell) == block->first_cell + block->cell_count;
      lane_cells.put(lane, level, cell);
      lane_stats.put(lane, *block);
    }
    for (int lane = 0; lane < lanes; lane += kWidth) {
      lane_cells.set_inputs(network, lane, view);
      lane_stats.set_inputs(network, lane, lane_cells, stats.usual_density);
    }
    network.run(lanes);
    for (int lane = 0; lane < lanes; lane += kWidth) {
      add_outputs(network, lane, first + lane, proposals);
      if (network.is_recording()) record(network, lane, first + lane, cells);
    }
  }
  proposals.packed.resize(proposals.packed.size() + kLargestSet);
  return proposals;
}

template <>
Filling spread_points<kTarget>(const Level& level, const Proposals& proposals, const Array<uint8_t>& sizes,
                               size_t count, const std::array<double, 3>& corner, const std::array<double, 3>& widths) {
  constexpr size_t kBatch = 1024;  // Points.
  Filling filling;
  filling.cell_of.resize(count + kLargestSet);
  for (Array<double>& axis : filling.points.axes) axis.resize(count);
  int32_t positions[3][kBatch + 2 * kLargestSet];  // In kPointSteps from the corner.
  for (size_t cell = 0, done = 0; done < count;) {
    // Whole vectors, without a branch on the size. The next cell's points overwrite those that are spare.
    size_t found = 0;
    for (; cell < level.size() && found < kBatch; ++cell) {
      const int size = sizes[cell] + (sizes[cell] == 0);
      for (int first = 0; first < size; first += kWidth) {
        const SetPoints packed(proposals, cell, sizes[cell], first);
        store(&filling.cell_of[done + found + first], ints(int32_t(cell)));
        SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
          store(&positions[axis][found + first], kPointSteps * level.coordinate(cell, axis) + packed.along(axis));
        }
      }
      found += size;
    }
    for (int axis = 0; axis < 3; ++axis) {
      double* values = &filling.points.axes[axis][done];
      const double start = corner[axis];
      const double step = widths[axis] / kPointSteps;
      for (size_t i = 0; i < found; ++i) values[i] = start + positions[axis][i] * step;
    }
    done += found;
  }
  filling.cell_of.resize(count);
  return filling;
}

}  // namespace sgpc
