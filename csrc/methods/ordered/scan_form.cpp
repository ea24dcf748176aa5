// A chunk as a spinning sensor's scan. `code_scan` has the shots, and this file has the rows that are left.

#include <algorithm>

#include "fields/attributes.hpp"
#include "methods/ordered/forms.hpp"
#include "methods/paths/patches.hpp"
#include "methods/scan/scan.hpp"

namespace sgpc {
namespace {

static_assert(kMissedGroup == kMissed && kFirstShotGroup == kFirstBound && kMostShotGroups == kMostBounds);

// Bits a shot. A sensor whose directions take more fits badly, so paths are tried too.
constexpr double kDoubtfulDirectionBits = 3;

// The points that are no shots, or that the scan got wrong. `radii` are an encoder's, for each group.
void code_other_points(Stream& stream, const Cloud& cloud, const ChunkSource* source, const std::vector<double>& radii,
                       Scan& scan, const ChunkOptions& options) {
  Array<int32_t> wrong;
  if (source) {
    wrong = rows_beyond(source->points, scan.points, scan.groups, radii);
  } else {
    store_points(scan.points, cloud);
  }
  code_patches(stream, cloud, wrong, options.networks, scan.points);
  code_missed(stream, cloud, rows_in_group(scan.groups, kMissedGroup), scan.points);
  const Bound tightest = source ? options.bounds[0] : Bound{};
  code_rows(stream, cloud, rows_in_group(scan.groups, kStrayGroup), tightest, {}, options.networks, scan.points);
}

void code_fields(Parts& parts, const Cloud& cloud, const Scan& scan, const ChunkOptions& options) {
  if (!has_fields(cloud)) return;
  Plane is_no_shot(scan.raster.size());
  for (size_t row = 0; row < cloud.count; ++row) {
    if (scan.groups[row] < kFirstShotGroup) is_no_shot[scan.raster.cells[row]] = 1;
  }
  AttributeCoder fields(cloud, parts.labels, parts.attributes, options.attribute_tolerances, options.networks);
  fields.code_rest({&scan.raster, &scan.ranges, &is_no_shot, &scan.points, &scan.rings, &scan.firings});
}

// Whether the points alone take fewer bytes as paths than `size`.
bool are_paths_smaller(const Cloud& cloud, const ChunkSource& source, const ChunkOptions& options, size_t size) {
  Stream trial;
  Networks networks = options.networks;
  networks.samples = nullptr;
  code_groups(trial, points_only(cloud), &source, options.bounds, {}, networks);
  return trial.written().size() < size;
}

}  // namespace

std::optional<Points> encode_as_scan(Parts& parts, const Cloud& cloud, const ChunkSource& source,
                                     const ChunkOptions& options) {
  const Effort effort{options.networks.is_fast, radius_of(options.bounds[0])};
  const std::optional<Sensor> sensor = find_sensor(cloud, source.points, source.valid, effort);
  if (!sensor) return {};
  std::vector<double> radii(kFirstShotGroup, kUnbounded);
  for (size_t i = 0; i < std::min<size_t>(options.bounds.size(), kMostBounds); ++i) {
    radii.push_back(radius_of(options.bounds[i]));
  }
  const ScanSource shots = {*sensor, source.points, source.groups, {radii.begin() + kFirstShotGroup, radii.end()}};
  Scan scan = code_scan(parts.layout, parts.points, cloud, &shots, options.networks);
  code_other_points(parts.points, cloud, &source, radii, scan, options);
  const bool is_doubtful = scan.direction_bits > kDoubtfulDirectionBits;
  if (is_doubtful && are_paths_smaller(cloud, source, options, parts.written_size())) return {};
  code_fields(parts, cloud, scan, options);
  return std::move(scan.points);
}

void decode_as_scan(Parts& parts, const Cloud& cloud, const ChunkOptions& options) {
  Scan scan = code_scan(parts.layout, parts.points, cloud, nullptr, options.networks);
  code_other_points(parts.points, cloud, nullptr, {}, scan, options);
  code_fields(parts, cloud, scan, options);
}

}  // namespace sgpc
