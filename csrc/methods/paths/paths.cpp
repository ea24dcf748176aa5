#include "methods/paths/paths.hpp"

#include "fields/column.hpp"
#include "methods/paths/lattice.hpp"

namespace sgpc {

Paths code_paths(Stream& stream, const Cloud& cloud, const Bound& bound, const PathContext&, const Networks& networks) {
  Paths paths;
  if (cloud.count == 0) return paths;
  paths.raster = Raster::of_runs(cloud.count);
  paths.decoded = code_lattice(stream, points_only(cloud), bound, networks, [&](Lattice& lattice) {
    for (Array<int32_t>& axis : lattice) code_column_of(stream, axis, cloud.count);
    paths.depths = paths.raster.scatter(lattice[2]);
    paths.kinds.resize(paths.raster.size());
  });
  return paths;
}

Paths code_rows(Stream& stream, const Cloud& cloud, const Array<int32_t>& rows, const Bound& bound,
                const PathContext& context, const Networks& networks, Points& points) {
  if (rows.empty()) return {};
  const Cloud all = points_only(cloud);
  const OwnedCloud part = stream.is_writing() ? take_rows(all, rows) : allocate_like(all, rows.size());
  Paths paths = code_paths(stream, part, bound, context, networks);
  if (!stream.is_writing()) scatter_rows(part, rows, all);
  const Points decoded = load_points(paths.decoded.count ? paths.decoded : part);
  for (int axis = 0; axis < 3; ++axis) {
    for (size_t i = 0; i < rows.size(); ++i) points.axes[axis][rows[i]] = decoded.axes[axis][i];
  }
  return paths;
}

Cloud points_only(const Cloud& cloud) {
  Cloud points;
  points.count = cloud.count;
  points.points = cloud.points;
  points.grid = cloud.grid;
  points.unit = cloud.unit;
  return points;
}

}  // namespace sgpc
