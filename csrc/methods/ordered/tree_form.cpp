// A chunk whose rows are in no useful order. Its fields are coded in the order of the tree too.

#include <cmath>

#include "fields/sample.hpp"
#include "methods/ordered/forms.hpp"
#include "methods/tree/links.hpp"
#include "methods/tree/shuffled.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestRows = 64;
constexpr size_t kSampleRows = 96;

}  // namespace

double stride_share(const Points& points, size_t recent) {
  if (points.size() < kFewestRows + recent) return 0;
  const auto distance = [&](size_t row, size_t first) {
    const auto& [x, y, z] = points.axes;
    double least = kUnbounded;
    for (size_t other = first; other < first + recent; ++other) {
      least = std::min(least, std::abs(x[row] - x[other]) + std::abs(y[row] - y[other]) + std::abs(z[row] - z[other]));
    }
    return least;
  };
  const Array<int32_t> rows = spread_rows(points.size() - recent, kSampleRows);
  std::vector<double> strides, spans;
  for (size_t i = 0; i < rows.size(); ++i) {
    strides.push_back(distance(rows[i] + recent, rows[i]));
    spans.push_back(distance(rows[i] + recent, rows[(i + rows.size() / 3) % rows.size()]));
  }
  const double span = median(spans);
  return span > 0 && span < kUnbounded ? median(strides) / span : 0;
}

std::optional<Points> encode_as_tree(Parts& parts, const Cloud& cloud, const ChunkSource& source,
                                     const ChunkOptions& options) {
  const Bound& bound = options.bounds[source.groups[0] - kFirstBound];
  const std::optional<TreeOrder> tree = encode_shuffled(source.points, cloud, bound, options, parts);
  if (!tree) return {};
  if (has_fields(cloud)) code_fields_along_curve(parts, take_rows(cloud, tree->rows), tree->points, options);
  Points points = source.points;
  put_points(tree->points, tree->rows, points);
  return points;
}

void decode_as_tree(Parts& parts, const Cloud& cloud, const ChunkOptions& options) {
  const TreeOrder tree = decode_shuffled(parts, options, cloud);
  const OwnedCloud sorted = allocate_like(cloud, cloud.count);
  store_points(tree.points, sorted);
  code_fields_along_curve(parts, sorted, tree.points, options);
  scatter_rows(sorted, tree.rows, cloud);
}

}  // namespace sgpc
