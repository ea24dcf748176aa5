#include "methods/paths/chunk.hpp"

#include <cmath>

#include "fields/sample.hpp"
#include "methods/paths/time_order.hpp"

namespace sgpc {
namespace {

constexpr double kFarMetres = 10'000;

// An order is tried on pieces of consecutive rows.
constexpr size_t kTrialPiece = 256;
constexpr size_t kMostTrialPieces = 32;
constexpr size_t kTrialShare = 8;   // At most one row in so many.
constexpr double kLeastSaving = 1;  // Bits a row that are worth the time of sorting.

// Times are first, since they say where a point lies. Its place then finds the neighbours that predict the rest.
Groups code_in_order(Parts& parts, const Cloud& cloud, ChunkSource* source, const ChunkOptions& options) {
  AttributeCoder fields(cloud, parts.labels, parts.attributes, options.attribute_tolerances, options.networks);
  const Pulses pulses = fields.code_pulses();
  Groups coded = code_groups(parts.points, cloud, source, options.bounds, pulses, options.networks);
  // Attributes can be predicted from ranges and angles, but points on a grid are not in a sensor's frame.
  const bool fields_use_points = !cloud.grid && !cloud.attributes.empty();
  if (coded.points.size() == 0 && source) coded.points = std::move(source->points);
  if (coded.points.size() == 0 && fields_use_points) coded.points = load_points(cloud);
  const Paths& paths = coded.paths;
  if (has_fields(cloud)) {
    fields.code_rest({&paths.raster, &paths.depths, &paths.context_ids, fields_use_points ? &coded.points : nullptr});
  }
  return coded;
}

// The bits a row that pieces of the cloud take, with `row_at(i)` in place i.
template <class RowAt>
double try_order(const Cloud& cloud, const ChunkOptions& options, RowAt row_at) {
  const size_t pieces = std::clamp<size_t>(cloud.count / (kTrialShare * kTrialPiece), 2, kMostTrialPieces);
  Array<int32_t> rows;
  for (const size_t piece : spread_rows(cloud.count / kTrialPiece, pieces)) {
    for (size_t i = 0; i < kTrialPiece; ++i) rows.push_back(row_at(piece * kTrialPiece + i));
  }
  const OwnedCloud sample = take_rows(cloud, rows);
  ChunkOptions quick;
  quick.networks = {options.networks.model, true};
  quick.zeros_are_missed = options.zeros_are_missed;
  quick.bounds = {options.bounds[0]};
  quick.attribute_tolerances = options.attribute_tolerances;
  ChunkSource source = prepare_source(sample, quick);
  Parts parts;
  parts.attributes.resize(cloud.attributes.size());
  code_in_order(parts, sample, &source, quick);
  return 8 * double(parts.written_size()) / double(rows.size());
}

// Empty if the cloud's own order is about as good.
Array<int32_t> choose_order(const Cloud& cloud, const ChunkOptions& options) {
  Array<int32_t> rows = find_time_order(cloud);
  if (rows.empty()) return {};
  const double as_they_are = try_order(cloud, options, [](size_t place) { return int32_t(place); });
  const double sorted = try_order(cloud, options, [&](size_t place) { return rows[place]; });
  if (sorted + estimate_time_order(rows) + kLeastSaving > as_they_are) rows.clear();
  return rows;
}

Points encode_by_time(Parts& parts, const Cloud& cloud, const Array<int32_t>& rows, ChunkSource& source,
                      const ChunkOptions& options) {
  const OwnedCloud sorted = take_rows(cloud, rows);
  ChunkOptions sorted_options = options;
  for (size_t i = 0; i < options.bound_of_row.size(); ++i) {
    sorted_options.bound_of_row[i] = options.bound_of_row[rows[i]];
  }
  ChunkSource sorted_source = prepare_source(sorted, sorted_options);
  const Groups coded = code_in_order(parts, sorted, &sorted_source, sorted_options);
  code_time_order(parts.layout, rows, coded.paths.raster, options.networks);
  put_points(coded.points, rows, source.points);
  return std::move(source.points);
}

void decode_by_time(Parts& parts, const Cloud& cloud, const ChunkOptions& options) {
  expect(has_fields(cloud), "a chunk without times is sorted by them");
  const OwnedCloud sorted = allocate_like(cloud, cloud.count);
  const Groups coded = code_in_order(parts, sorted, nullptr, options);
  scatter_rows(sorted, code_time_order(parts.layout, {}, coded.paths.raster, options.networks), cloud);
}

}  // namespace

bool is_survey(const Cloud& cloud) {
  const Channel* times = find_column(cloud, "gps_time");
  if (!times || !cloud.grid) return false;
  const Cloud middle = slice(points_only(cloud), cloud.count / 2, cloud.count / 2 + 1);
  const Points point = load_points(middle);
  const std::array<double, 3> metres = metres_per_unit(middle);
  return std::abs(point.axes[0][0] * metres[0]) > kFarMetres || std::abs(point.axes[1][0] * metres[1]) > kFarMetres;
}

Points code_path_chunk(Parts& parts, const Cloud& cloud, ChunkSource* source, const ChunkOptions& options) {
  const Array<int32_t> rows = source ? choose_order(cloud, options) : Array<int32_t>();
  if (!parts.layout.flag(!rows.empty(), "whether rows are sorted by time")) {
    return code_in_order(parts, cloud, source, options).points;
  }
  if (source) return encode_by_time(parts, cloud, rows, *source, options);
  decode_by_time(parts, cloud, options);
  return {};
}

}  // namespace sgpc
