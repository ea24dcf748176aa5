#include "frames/bounds.hpp"

#include <cmath>
#include <map>
#include <set>

#include "cloud/numbers.hpp"
#include "graph/scene_graph.hpp"
#include "sensor/is_scan.hpp"

namespace sgpc {
namespace {

constexpr size_t kSideSample = 2000;        // Rows.
constexpr size_t kMostBounds = 64;          // Classes with still wider ones get the last.
constexpr double kLeastStepsOfSide = 4096;  // Default tolerances in the middle side.

// Writers of PCD and ROS make float64 points float32 if that moves them by no more than this share of the tolerance.
constexpr double kNarrowingShare = 0.01;

// Each axis of the valid rows among about `wanted`.
std::array<std::vector<double>, 3> sample_valid_rows(const Cloud& cloud, size_t wanted) {
  Cloud points_alone;
  points_alone.count = cloud.count;
  points_alone.points = cloud.points;
  const Points points = load_points(take_rows(points_alone, spread_rows(cloud.count, wanted)));
  const Array<uint8_t> valid = valid_rows(points, may_have_missed_zeros(cloud));
  std::array<std::vector<double>, 3> axes;
  for (size_t row = 0; row < valid.size(); ++row) {
    for (int axis = 0; axis < 3 && valid[row]; ++axis) axes[axis].push_back(points.axes[axis][row]);
  }
  return axes;
}

// What to keep in hand of a tolerance, so that it still holds after such a writer.
double narrowing_margin(const Cloud& cloud, double tightest) {
  if (cloud.point_type() != NumberType::f64 || cloud.grid || tightest == 0) return 0;
  double largest = 0;
  for (const Channel& channel : cloud.points) {
    for (ptrdiff_t row = 0; row < ptrdiff_t(cloud.count); ++row) {
      const double size = std::abs(load_unaligned<double>(channel.data + row * channel.stride));
      if (size > largest && size < kUnbounded) largest = size;
    }
  }
  constexpr double kWorstRounding = 1.75 * 0x1p-24;  // Half a step of float32 on all three axes, relative to the value.
  const double rounding = (largest + tightest) * kWorstRounding;
  const double most = kNarrowingShare * tightest;
  const bool stays_float64 = rounding > 16 * most;  // Even if the worst rounding is far from the actual one.
  return stays_float64 ? 0 : std::min(rounding, most);
}

// Returns the Euclidean bounds that the rows have, from the tightest.
std::vector<double> assign_distances(Array<uint8_t>& bound_of_row, const Tolerance& tolerance, const Cloud& cloud) {
  const Array<int64_t> ids = class_ids(cloud);
  std::map<int64_t, double> by_class;
  for (size_t row = 0; row < ids.size(); ++row) {
    if (row == 0 || ids[row] != ids[row - 1]) by_class.try_emplace(ids[row], tolerance.distance.value_or(kUnbounded));
  }
  if (!tolerance.layers.empty()) {
    for (const auto& [id, layer] : graph::class_layers(cloud, zeros_are_missed(cloud))) {
      if (const auto distance = look_up(tolerance.layers, WideInteger(layer))) by_class[id] = *distance;
    }
  }
  std::set<double> distinct;
  for (auto& [id, distance] : by_class) {
    distance = look_up(tolerance.classes, widened(id, cloud.labels->type)).value_or(distance);
    distinct.insert(distance);
  }
  std::vector<double> distances(distinct.begin(), distinct.end());
  distances.resize(std::min(distances.size(), kMostBounds));
  if (distances.size() == 1) return distances;

  bound_of_row.resize(ids.size());
  for (size_t row = 0; row < ids.size(); ++row) {
    if (row > 0 && ids[row] == ids[row - 1]) {
      bound_of_row[row] = bound_of_row[row - 1];
    } else {
      const auto wider = std::upper_bound(distances.begin(), distances.end(), by_class[ids[row]]);
      bound_of_row[row] = uint8_t(wider - distances.begin() - 1);
    }
  }
  return distances;
}

}  // namespace

double middle_side(const Cloud& cloud) {
  auto axes = sample_valid_rows(cloud, kSideSample);
  if (axes[0].size() < kSideSample / 4 && cloud.count > kSideSample) axes = sample_valid_rows(cloud, 1 << 20);
  const size_t count = axes[0].size();
  if (count == 0) return 0;
  const size_t outer = (count - 1 + 19) / 20;  // Percentiles are real rows, so a lone outlier has no part in them.
  std::array<double, 3> sides;
  for (int axis = 0; axis < 3; ++axis) {
    const auto ranked = [&values = axes[axis]](size_t rank) {
      std::nth_element(values.begin(), values.begin() + rank, values.end());
      return values[rank];
    };
    const double high = ranked(count - 1 - outer);
    sides[axis] = std::max(high - ranked(outer), 0.);
  }
  std::sort(sides.begin(), sides.end());
  return sides[1];
}

double default_tolerance(const Cloud& cloud) {
  const bool is_exact_by_kind = !is_float(cloud.point_type()) || cloud.grid || cloud.unit == Unit::degrees;
  if (is_exact_by_kind || cloud.count == 0 || !is_scan(cloud)) return 0;
  const double finest_side = middle_side(cloud) / kLeastStepsOfSide;
  for (const double choice : {kLargestDefaultTolerance, 0.005, 0.002, 0.001, 0.0005, 0.0002}) {
    if (choice <= finest_side) return choice;
  }
  return 0;
}

double reach_of(const Tolerance& tolerance) {
  double reach = tolerance.distance.value_or(kUnbounded);
  for (const auto* table : {&tolerance.classes, &tolerance.layers}) {
    for (const auto& [key, distance] : *table) reach = std::max(reach, distance);
  }
  if (!tolerance.axes) return reach;
  const auto [x, y, z] = *tolerance.axes;
  const double diagonal = std::sqrt(x * x + y * y + z * z);
  return std::min(reach, std::isnormal(diagonal) ? diagonal : x + y + z);
}

void set_bounds(ChunkOptions& options, const Tolerance& tolerance, const Cloud& cloud) {
  std::vector<double> distances = {tolerance.distance.value_or(kUnbounded)};
  if (tolerance.goes_by_label() && cloud.labels && cloud.count) {
    distances = assign_distances(options.bound_of_row, tolerance, cloud);
  }
  Bound bound;
  bound.axes = tolerance.axes.value_or(bound.axes);
  const double margin = narrowing_margin(cloud, std::min({distances[0], bound.axes[0], bound.axes[1], bound.axes[2]}));
  for (double& error : bound.axes) error -= margin;
  for (const double distance : distances) {
    bound.distance = distance - margin;
    options.bounds.push_back(bound);
  }
  for (const Attribute& attribute : cloud.attributes) {
    options.attribute_tolerances.push_back(look_up(tolerance.attributes, attribute.name).value_or(0));
  }
}

}  // namespace sgpc
