// In a tree's order, a point's nearest earlier points are nearly always among the last few dozen. Trying them all in
// vectors is quicker than any search.

#include "methods/tree/links.hpp"

#include "entropy/vector.hpp"
#include "methods/tree/cells.hpp"

namespace sgpc {
namespace {

constexpr int kTried = 64;  // Rows. A power of two.
constexpr float kSpan = 1 << kMostLevels;
constexpr float kFarAway = -4 * kSpan;

// Whole numbers up to kSpan, after kTried points that are far away.
std::array<Array<float>, 3> scaled_axes(const Points& points) {
  const Extent extent = extent_of<kTarget>(points);
  const double span = extent.longest_side() + 0x1p-500;
  std::array<Array<float>, 3> axes;
  for (int axis = 0; axis < 3; ++axis) {
    axes[axis].assign(kTried + points.size() + kLaneGroup, kFarAway);
    float* scaled = &axes[axis][kTried];
    const double* values = points.axes[axis].data();
    const double least = extent.least[axis];
    const double factor = kSpan / span;
    for (size_t row = 0; row < points.size(); ++row) {
      // What is not a number becomes 0.
      const double value = (values[row] - least) * factor;
      scaled[row] = float(int32_t(value > 0 ? (value < kSpan ? value : kSpan) : 0));
    }
  }
  return axes;
}

// As in `Raster`, from the logs of the three squared distances: each point counts by the inverse of its own.
SGPC_INLINE Ints shares_of(Ints previous, Ints up, Ints side) {
  const Floats for_up = from_log(-up);
  const Floats for_side = from_log(-side);
  const Floats scale = 128.f / (from_log(-previous) + for_up + for_side);
  return rounded(for_up * scale) | rounded(for_side * scale) << 8;
}

// 0 to 3, from the log of a squared distance over the usual one.
SGPC_INLINE int32_t distance_class(int32_t log) {
  constexpr int32_t kDoubling = 1 << kLogBits;
  return (log > kDoubling / 4) + (log > 3 * kDoubling / 2) + (log > 4 * kDoubling);
}

}  // namespace

template <>
Links link_nearest<kTarget>(const Points& points) {
  const size_t count = points.size();
  const std::array<Array<float>, 3> axes = scaled_axes(points);
  const size_t padded = count + kLaneGroup;
  Array<int32_t> up(padded), side(padded), shares(padded);
  Array<int32_t> previous_logs(padded), up_logs(padded);  // Of squared distances.
  for (size_t row = 0; row < count; row += kWidth) {
    const float* x = &axes[0][kTried + row];
    const float* y = &axes[1][kTried + row];
    const float* z = &axes[2][kTried + row];
    // Height counts double, since classes lie in layers.
    const auto log_distance = [=](int back) {
      const Floats dx = load(x) - load(x - back);
      const Floats dy = load(y) - load(y - back);
      const Floats dz = load(z) - load(z - back);
      return to_log(dx * dx + dy * dy + (dz + dz) * dz + 1.f);
    };
    // The lowest bits say how many rows back each one is.
    Ints best = ints(INT32_MAX);
    Ints second = best;
    for (int back = 2; back < kTried; ++back) {
      const Ints tried = (log_distance(back) & -kTried) | back;
      second = min(second, max(best, tried));
      best = min(best, tried);
    }
    const Ints rows = int32_t(row) + lane_numbers();
    store(&up[row], max(rows - (best & (kTried - 1)), ints(-1)));
    store(&side[row], max(rows - (second & (kTried - 1)), ints(-1)));
    const Ints previous = log_distance(1);
    store(&shares[row], shares_of(previous, best, second));
    store(&previous_logs[row], previous);
    store(&up_logs[row], best);
  }

  int64_t sum = 0;
  for (size_t row = 0; row < count; ++row) sum += up_logs[row];
  const auto usual = int32_t(sum / int64_t(count));
  Array<int32_t>& contexts = up_logs;  // In place.
  for (size_t row = 0; row < count; ++row) {
    contexts[row] = 4 * distance_class(previous_logs[row] - usual) + distance_class(up_logs[row] - usual);
  }
  Links links{Raster::of_runs(count), {}};
  links.raster.link(up, side);
  links.raster.shares = links.raster.scatter(shares);
  links.context_ids = links.raster.scatter(contexts);
  return links;
}

}  // namespace sgpc
