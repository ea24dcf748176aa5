// Where points lie many cells apart, a window is empty, but the cells just before and after one in Morton order still
// show the surface or the line that it lies on. A normal distribution is fitted to them. For *.lanes.cpp files.
#pragma once

#include "methods/tree/inputs.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kMostTreeLanes = 32;
constexpr int kFitInputs = 16;
constexpr int kFitReach = 8;  // Cells each way.

// Each lane's cells around the one that it is at. A cell's position is its centre until its children are known.
class SurfaceFit {
 public:
  // For steps from -kFitReach. A cell outside the level is too far away to count.
  SGPC_INLINE void put(int step, int lane, const Level& level, size_t cell) {
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
      at(step, axis)[lane] = cell < level.size() ? float(level.coordinate(cell, axis)) : kFarAway;
    }
  }

  // Moves cells to the mean of their children.
  SGPC_INLINE void refine(int step, int lane, Ints occupancy, Ints count) {
    const Floats quarter = 0.25f / to_floats(max(count, ints(1)));
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
      Ints uppers{};
      SGPC_UNROLLED for (int child = 0; child < 8; ++child) uppers += occupancy >> child & (child >> axis & 1);
      float* position = at(step, axis) + lane;
      store(position, load(position) + to_floats(2 * uppers - count) * quarter);
    }
  }

  SGPC_INLINE void set_inputs(LaneNetwork& network, int step, int lane, int first) {
    // The near cells count most. `scale` is the harmonic mean of the squared distances.
    Floats squares[2 * kFitReach];
    Floats nearness{};
    for (int other = 0; other < 2 * kFitReach; ++other) {
      const Vector offset = offset_of(other, step, lane);
      squares[other] = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
      nearness += from_log(-to_log(squares[other] + 1.f));
    }
    const Floats scale = float(2 * kFitReach) / nearness;

    Moments moments;
    Vector level_counts{};  // Of the cells that are about level with this one along each axis,
    Vector level_sums{};    // and of their offsets.
    for (int other = 0; other < 2 * kFitReach; ++other) {
      const Vector offset = offset_of(other, step, lane);
      const Ints log_weight = to_log(scale) - to_log(scale + squares[other]);
      moments.add(offset, log_weight > kLeastLogWeight ? from_log(2 * log_weight) : Floats{});
      const float trust = other < kFitReach ? 1.f : 0.5f;  // Later cells are known only by their centres.
      SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
        const Floats counted = abs(offset[axis]) < kLevelWithin ? floats(trust) : Floats{};
        level_counts[axis] += counted;
        level_sums[axis] += counted * offset[axis];
      }
    }

    const Normal normal = moments.normal();
    const auto pull = [&](int axis) { return companded<16>(normal.pulls[axis]); };
    const auto sharpness = [&](int axis) { return companded<16>(normal.precisions[axis]) - 16; };
    const auto tilt = [&](int axis) { return companded<16>(normal.precisions_across[axis]); };
    const auto level_count = [&](int axis) { return rounded(level_counts[axis] * 5.f) - 24; };
    const auto level_side = [&](int axis) { return rounded(level_sums[axis] / (level_counts[axis] + 1.f) * 96.f); };
    const Ints log_scale = (to_log(scale) >> (kLogBits - 2)) - 16;
    const Ints inputs[kFitInputs] = {
        pull(0), pull(1),        pull(2),        sharpness(0),   sharpness(1),  sharpness(2),  tilt(0),       tilt(1),
        tilt(2), level_count(0), level_count(1), level_count(2), level_side(0), level_side(1), level_side(2), log_scale,
    };
    network.set_inputs(lane, inputs, first);
  }

 private:
  static constexpr int kSteps = 32;  // That are kept. A power of two.
  static constexpr float kFarAway = -4.f * (1 << kMostLevels);
  static constexpr float kLevelWithin = 1.1f;  // Cells.
  static constexpr int32_t kLeastLogWeight = -(6 << kLogBits);

  using Vector = std::array<Floats, 3>;

  // A normal distribution, seen from the cell's centre.
  struct Normal {
    Vector precisions;         // The diagonal of the inverse of its covariance.
    Vector precisions_across;  // The rest: between the two other axes.
    Vector pulls;              // The gradient of its log.
  };

  class Moments {
   public:
    SGPC_INLINE void add(const Vector& offset, Floats weight) {
      weight_ += weight;
      SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
        const Floats weighted = weight * offset[axis];
        sums_[axis] += weighted;
        squares_[axis] += weighted * offset[axis];
        products_[(axis + 2) % 3] += weighted * offset[(axis + 1) % 3];
      }
    }

    SGPC_INLINE Normal normal() const {
      const Floats share = 1.f / weight_;
      // Cells' own width blurs their positions. The second term keeps the inverse within the precision of floats.
      const Floats blur = 0.04f + (squares_[0] + squares_[1] + squares_[2]) * share * 0x1p-13f;
      Vector mean, variances, covariances;
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) mean[a] = sums_[a] * share;
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
        variances[a] = squares_[a] * share - mean[a] * mean[a] + blur;
        covariances[a] = products_[a] * share - mean[(a + 1) % 3] * mean[(a + 2) % 3];
      }
      // By cofactors, on a matrix whose trace is 1, so that nothing overflows.
      const Floats per_trace = 1.f / (variances[0] + variances[1] + variances[2]);
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
        variances[a] *= per_trace;
        covariances[a] *= per_trace;
      }
      Normal normal;
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
        const int b = (a + 1) % 3;
        const int c = (a + 2) % 3;
        normal.precisions[a] = variances[b] * variances[c] - covariances[a] * covariances[a];
        normal.precisions_across[a] = covariances[b] * covariances[c] - variances[a] * covariances[a];
      }
      const Floats determinant = variances[0] * normal.precisions[0] + covariances[2] * normal.precisions_across[2] +
                                 covariances[1] * normal.precisions_across[1];
      const Floats factor = per_trace / max(determinant, floats(0x1p-28f));
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
        normal.precisions[a] *= factor;
        normal.precisions_across[a] *= factor;
      }
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
        const int b = (a + 1) % 3;
        const int c = (a + 2) % 3;
        normal.pulls[a] = normal.precisions[a] * mean[a] + normal.precisions_across[c] * mean[b] +
                          normal.precisions_across[b] * mean[c];
      }
      return normal;
    }

   private:
    Floats weight_ = floats(0x1p-12f);
    Vector sums_{}, squares_{}, products_{};  // A product is of the two other axes.
  };

  SGPC_INLINE float* at(int step, int axis) { return positions_[(step + kSteps) % kSteps][axis]; }

  // The earlier cells come first.
  SGPC_INLINE Vector offset_of(int other, int step, int lane) {
    const int other_step = step - kFitReach + other + (other >= kFitReach);
    Vector offset;
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
      offset[axis] = load(at(other_step, axis) + lane) - load(at(step, axis) + lane);
    }
    return offset;
  }

  alignas(64) float positions_[kSteps][3][kMostTreeLanes] = {};
};

}  // namespace SGPC_LANES
}  // namespace sgpc
