// The layer of a class that no schema describes, from its shape.
#include "graph/index_map.hpp"
#include "graph/regions.hpp"

namespace sgpc::graph {
namespace {

constexpr int kNeighbourhoodShift = 5;  // Heights are compared within squares of 32 voxels.

// Terrain is mostly flat, and on average hardly above what is near.
constexpr double kFlatShare = 0.7;
constexpr double kHighestTerrain = 0.25 * kReach;

// An object is thin, and over twice as tall as it is wide. An agent is compact.
constexpr double kWidestObject = 3 * kReach;
constexpr double kLowestObject = 2 * kReach;
constexpr double kWidestAgent = 16 * kReach;
constexpr double kTallestAgent = 6 * kReach;

// Sums over a class's points.
struct Evidence {
  double points = 0;
  double flat_points = 0;
  double heights = 0;
  std::array<double, kAgents + 1> points_by_layer = {};  // As the size of their region suggests.
};

Layer layer_by_size(const Bounds<float>& bounds) {
  const double width = std::max(bounds.size(0), bounds.size(1));
  const double height = bounds.size(2);
  if (width < kWidestObject && height > std::max(kLowestObject, 2 * width)) return kObjects;
  return width < kWidestAgent && height < kTallestAgent ? kAgents : kInfrastructure;
}

// A voxel is flat if the run of voxels that it is stacked in is lower than kReach.
void measure_flatness(const std::vector<Voxel>& voxels, std::vector<Evidence>& evidence) {
  for (size_t begin = 0, end = 0; begin < voxels.size(); begin = end) {
    double points = 0;
    for (; end < voxels.size() && voxels[end].key - voxels[begin].key == end - begin; ++end) {
      points += voxels[end].point_count;
    }
    const bool is_flat = voxels[end - 1].bounds.high[2] - voxels[begin].bounds.low[2] < kReach;
    evidence[voxels[begin].class_index].points += points;
    evidence[voxels[begin].class_index].flat_points += is_flat ? points : 0;
  }
}

// Heights over the mean of everything near: roofs and ceilings are flat too, but they lie above it.
void measure_heights(const std::vector<Voxel>& voxels, std::vector<Evidence>& evidence) {
  IndexMap squares;
  std::vector<std::array<double, 2>> sums;
  for (const Voxel& voxel : voxels) {
    const size_t index = squares.insert(voxel.square(kNeighbourhoodShift));
    if (index == sums.size()) sums.push_back({});
    const double weight = voxel.is_wide ? 4 : 1;  // It covers four times the ground.
    sums[index][0] += weight * voxel.middle()[2];
    sums[index][1] += weight;
  }
  for (const Voxel& voxel : voxels) {
    const auto& [sum, count] = sums[squares.find(voxel.square(kNeighbourhoodShift))];
    evidence[voxel.class_index].heights += (voxel.middle()[2] - sum / count) * voxel.point_count;
  }
}

}  // namespace

void infer_layers(const std::vector<Voxel>& voxels, const std::vector<Region>& regions, std::vector<int64_t>& layers) {
  if (std::find(layers.begin(), layers.end(), kUnknownLayer) == layers.end()) return;
  std::vector<Evidence> evidence(layers.size());
  measure_flatness(voxels, evidence);
  measure_heights(voxels, evidence);
  for (const Region& region : regions) {
    evidence[region.class_index()].points_by_layer[layer_by_size(region.bounds)] += double(region.point_count);
  }
  for (size_t index = 0; index < layers.size(); ++index) {
    if (layers[index] != kUnknownLayer) continue;
    const auto& [points, flat_points, heights, by_layer] = evidence[index];
    const bool is_terrain = flat_points > kFlatShare * points && heights < kHighestTerrain * points;
    const auto commonest = std::max_element(by_layer.begin() + kInfrastructure, by_layer.end());
    layers[index] = is_terrain ? kTerrain : commonest - by_layer.begin();
  }
}

}  // namespace sgpc::graph
