// Dividing a cloud into chunks that each have one bound and fit one tree.

#include <algorithm>
#include <cmath>

#include "cloud/numbers.hpp"
#include "fields/sample.hpp"
#include "methods/octree/octree.hpp"
#include "methods/paths/paths.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

constexpr size_t kUsualChunk = 1 << 18;  // Rows. Larger chunks are hardly smaller, and leave threads idle.
constexpr int kMostCutsForSpan = 3;      // What still spans too many cells after these is stored without a tree.
constexpr size_t kMostUneven = 10;       // A cut that leaves under one row in so many on a side is made by row instead.
constexpr size_t kSampledRows = 1001;
constexpr size_t kLoadedRows = 8192;  // At a time, so that a map's points are never all in float64.

using Rows = Array<int32_t>;

class Divider {
 public:
  Divider(const Cloud& cloud, size_t most) : cloud_(cloud), most_(most) {}

  // Far outliers go into chunks of their own, so that they do not cost the rest their tree. `span` is at least theirs.
  void add_within_span(Rows rows, const Bound& bound, double span) {
    std::array<double, 3> reach = bound.per_axis();
    for (double& length : reach) length *= 1 << (kMostLevels - 1);
    const double least_reach = *std::min_element(reach.begin(), reach.end());
    for (int cut = 0; cut < kMostCutsForSpan && least_reach > 0 && span >= least_reach; ++cut) {
      std::array<double, 3> middle;
      for (int axis = 0; axis < 3; ++axis) middle[axis] = percentile(rows, axis, 50);
      auto [near, far] = partition(rows, [&](int32_t row) {
        const auto is_near = [&](int axis) { return std::abs(coordinate(row, axis) - middle[axis]) < reach[axis]; };
        return is_near(0) && is_near(1) && is_near(2);
      });
      if (near.empty() || far.empty()) break;
      add_halved(std::move(near));
      rows = std::move(far);
    }
    add_halved(std::move(rows));
  }

  std::vector<Rows> chunks;

 private:
  double coordinate(int32_t row, int axis) const {
    const Channel& channel = cloud_.points[axis];
    const std::byte* address = channel.data + row * channel.stride;
    return with_number_type(channel.type, [=](auto zero) { return double(load_unaligned<decltype(zero)>(address)); });
  }

  double percentile(const Rows& rows, int axis, size_t percent) const {
    std::vector<double> values;
    for (const int32_t index : spread_rows(rows.size(), kSampledRows)) values.push_back(coordinate(rows[index], axis));
    return quantile(values, percent);
  }

  template <class Test>
  static std::pair<Rows, Rows> partition(const Rows& rows, Test is_first) {
    std::pair<Rows, Rows> sides;
    std::partition_copy(rows.begin(), rows.end(), std::back_inserter(sides.first), std::back_inserter(sides.second),
                        is_first);
    return sides;
  }

  void add_halved(Rows rows) {
    if (rows.size() <= most_) {
      chunks.push_back(std::move(rows));
      return;
    }
    std::array<double, 3> sides;
    for (int axis = 0; axis < 3; ++axis) sides[axis] = percentile(rows, axis, 90) - percentile(rows, axis, 10);
    const auto axis = int(std::max_element(sides.begin(), sides.end()) - sides.begin());
    const double middle = percentile(rows, axis, 50);
    auto halves = partition(rows, [&](int32_t row) { return coordinate(row, axis) < middle; });
    const bool is_mostly_one_place = kMostUneven * std::min(halves.first.size(), halves.second.size()) < rows.size();
    if (is_mostly_one_place) halves = partition(rows, [&](int32_t row) { return row < rows[rows.size() / 2]; });
    rows = Rows();
    add_halved(std::move(halves.first));
    add_halved(std::move(halves.second));
  }

  const Cloud& cloud_;
  size_t most_;
};

}  // namespace

std::vector<Rows> divide_for_octree(const Cloud& cloud, const ChunkOptions& options, size_t most) {
  std::vector<Rows> by_bound(options.bounds.size());
  if (by_bound.size() == 1) by_bound[0].reserve(cloud.count);
  const Cloud bare = points_only(cloud);
  Extent extent{{kUnbounded, kUnbounded, kUnbounded}, {-kUnbounded, -kUnbounded, -kUnbounded}};
  for (size_t first = 0; first < cloud.count; first += kLoadedRows) {
    Points points = load_points(slice(bare, first, std::min(first + kLoadedRows, cloud.count)));
    const Array<uint8_t> is_valid = valid_rows(points, options.zeros_are_missed);
    Rows valid;
    valid.reserve(points.size());
    for (size_t row = 0; row < points.size(); ++row) {
      if (!is_valid[row]) continue;
      valid.push_back(int32_t(row));
      by_bound[options.bound_of_row.empty() ? 0 : options.bound_of_row[first + row]].push_back(int32_t(first + row));
    }
    if (valid.empty()) continue;
    if (valid.size() < points.size()) points = take_points(points, valid);
    extent.include(SGPC_DISPATCH(extent_of)(points));
  }
  const double span = extent.longest_side();
  Divider divider(cloud, std::min(most, kUsualChunk));
  for (size_t bound = 0; bound < by_bound.size(); ++bound) {
    if (!by_bound[bound].empty()) divider.add_within_span(std::move(by_bound[bound]), options.bounds[bound], span);
  }
  return std::move(divider.chunks);
}

}  // namespace sgpc
