// A sensor is fitted to the first rows of each scan. Seen from there, elevations go one way from ring to ring, and at
// the seam they go back.
#include "sensor/seams.hpp"

#include "sensor/is_scan.hpp"
#include "sensor/lasers.hpp"
#include "sensor/sensor.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestRows = 140'000;  // Of a map. Most single scans have fewer, and so are not looked at.
constexpr size_t kProbeRows = 10'000;    // That a sensor is fitted to.
constexpr size_t kLagSample = 48;
constexpr int kMostFailures = 3;  // Of such fits in a row, after which the rest is taken to hold no scans.

constexpr size_t kBatch = 4096;            // Rows that are measured at a time.
constexpr int64_t kWayBack = degrees(10);  // More than the rings of a moving sensor wobble.
constexpr int kLasting = 16;               // Shots. Fewer are strays.

// The sensor of the rows from `begin` on, if they come ring by ring.
std::optional<Sensor> probe(const Cloud& cloud, size_t begin) {
  const Cloud rows = slice(cloud, begin, begin + kProbeRows);
  const Points points = load_points(rows);
  const Array<uint8_t> valid = valid_rows(points, true);
  if (firing_length(points, valid, sample_valid_rows(valid, kLagSample)) > 1) return std::nullopt;
  std::optional<Sensor> sensor = find_sensor(rows, points, valid, {true, 0});
  return sensor && sensor->order == RowOrder::by_ring ? sensor : std::nullopt;
}

// The first seam after the row `begin`, or the cloud's end.
size_t next_seam(const Cloud& cloud, size_t begin, const Sensor& sensor) {
  const int64_t sign = sensor.sequence.front() < sensor.sequence.back() ? 1 : -1;  // Makes the elevations fall.
  const float near = kNearShare * sensor.usual_range;
  int64_t level = degrees(90);  // A running mean of the elevations.
  size_t seam = 0;
  int shots_past_seam = 0;
  for (size_t first = begin; first < cloud.count; first += kBatch) {
    const Points points = load_points(slice(cloud, first, std::min(first + kBatch, cloud.count)));
    const Array<uint8_t> valid = valid_rows(points, true);
    const View view(points, valid, sensor.calibration.mount);
    const Shots& shots = view.shots();
    for (size_t i = 0; i < points.size(); ++i) {
      if (shots.ranges[i] <= near) continue;
      const int64_t rise = sign * shots.elevations[i] - level;
      if (rise < kWayBack) {
        level += rise / kLasting;
        shots_past_seam = 0;
        continue;
      }
      if (shots_past_seam == 0) seam = first + i;
      if (++shots_past_seam == kLasting) return seam;
    }
  }
  return cloud.count;
}

}  // namespace

std::vector<size_t> find_seams(const Cloud& cloud) {
  std::vector<size_t> seams;
  if (cloud.count < kFewestRows || cloud.width || cloud.grid) return seams;
  int failures = 0;
  for (size_t begin = 0; begin + kProbeRows < cloud.count && failures < kMostFailures;) {
    const std::optional<Sensor> sensor = probe(cloud, begin);
    if (sensor && begin == 0 && is_scan(cloud)) break;
    const size_t end = sensor ? next_seam(cloud, begin, *sensor) : begin;
    const bool is_found = end >= begin + kProbeRows;
    failures = is_found ? 0 : failures + 1;
    if (is_found && end < cloud.count) seams.push_back(end);
    begin = std::max(end, begin + kProbeRows);
  }
  return seams;
}

}  // namespace sgpc
