#include "methods/octree/curve.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "cloud/bound.hpp"
#include "fields/sample.hpp"
#include "methods/tree/cells.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

constexpr size_t kSampledRows = 1024;
// Of a cell of the curve. Within these, its inverse is finite.
constexpr double kLeastWidth = 0x1p-1000;
constexpr double kMostWidth = 0x1p1000;
constexpr size_t kFewestOnCurve = 32;  // Fewer points in one cell of the curve are just sorted.

class CurveSort {
 public:
  CurveSort(const Cloud& cloud, const Points& points) : points_(points) {
    for (int axis = 0; axis < 3; ++axis) numbers_[axis] = load_integers(cloud.points[axis], cloud.count);
  }

  // Float64 cannot tell all 64-bit integers apart.
  auto numbers_of(int32_t row) const { return std::tuple(numbers_[2][row], numbers_[1][row], numbers_[0][row]); }

  // A crowded cell gets a curve of its own, so that far outliers do not spoil the order of the rest.
  void sort(int32_t* rows, size_t count) const {
    if (count >= kFewestOnCurve) {
      const Array<int32_t> unsorted(rows, rows + count);
      const Points points = take_points(points_, unsorted);
      const Extent extent = SGPC_DISPATCH(extent_of)(points);
      const double width = extent.longest_side() / (1 << (kMostLevels - 1));
      if (width > kLeastWidth && width < kMostWidth) {
        const Cells cells = group_by_key(SGPC_DISPATCH(locate_points)(points, extent.least, {width, width, width}));
        for (size_t i = 0; i < count; ++i) rows[i] = unsorted[cells.members[i].row];
        for (size_t cell = 0; cell < cells.size(); ++cell) sort(rows + cells.starts[cell], cells.count_in(cell));
        return;
      }
    }
    if (count < 2) return;
    std::sort(rows, rows + count,
              [&](int32_t a, int32_t b) { return std::pair(numbers_of(a), a) < std::pair(numbers_of(b), b); });
  }

 private:
  const Points& points_;
  std::array<Array<int64_t>, 3> numbers_;
};

}  // namespace

double usual_side(const Points& points) {
  if (points.size() == 0) return 1;
  std::vector<double> sides;
  const Points sample = take_points(points, spread_rows(points.size(), kSampledRows));
  for (const Array<double>& axis : sample.axes) {
    std::vector<double> values(axis.begin(), axis.end());
    const double most = quantile(values, 95);
    sides.push_back(most - quantile(values, 5));
  }
  const double side = median(sides);
  return side > 0 && side < kUnbounded ? side : 1;
}

Array<int32_t> rows_along_curve(const Cloud& cloud, const Points& points, bool merges) {
  Array<int32_t> rows(cloud.count);
  std::iota(rows.begin(), rows.end(), 0);
  const CurveSort curve(cloud, points);
  curve.sort(rows.data(), rows.size());
  const auto is_same = [&](int32_t a, int32_t b) { return curve.numbers_of(a) == curve.numbers_of(b); };
  if (merges) rows.erase(std::unique(rows.begin(), rows.end(), is_same), rows.end());
  return rows;
}

}  // namespace sgpc
