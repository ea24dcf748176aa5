#include "graph/ground.hpp"

namespace sgpc::graph {
namespace {

constexpr int kSquareShift = 1;
constexpr size_t kSampleSize = 48;          // Of a region's voxels.
constexpr double kLargestGap = 3 * kReach;  // In height, between a region's foot and its terrain.
constexpr int kOwnSquareWeight = 4;         // Each of the eight around it has 1.

}  // namespace

Ground::Ground(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers) : class_count_(layers.size()) {
  for (const Voxel& voxel : voxels) {
    if (layers[voxel.class_index] != kTerrain) continue;
    const size_t index = squares_.insert(voxel.square(kSquareShift));
    if (index == fullest_.size()) fullest_.push_back(&voxel);
    if (voxel.point_count > fullest_[index]->point_count) fullest_[index] = &voxel;
  }
}

int64_t Ground::under(const Region& region) const {
  std::vector<int> weights(class_count_);
  int total = 0;
  const auto look_at = [&](uint64_t square, int weight) {
    const int32_t index = squares_.find(square);
    if (index == IndexMap::kMissing) return;
    if (std::abs(region.bounds.low[2] - fullest_[index]->bounds.low[2]) > kLargestGap) return;
    weights[fullest_[index]->class_index] += weight;
    total += weight;
  };
  region.sample(kSampleSize, [&](const Voxel& voxel) {
    for (int dx = -1; dx <= 1; ++dx) {
      for (int dy = -1; dy <= 1; ++dy) look_at(voxel.square(kSquareShift, dx, dy), dx || dy ? 1 : kOwnSquareWeight);
    }
  });
  const auto most = std::max_element(weights.begin(), weights.end());
  return 2 * *most > total ? most - weights.begin() : -1;
}

}  // namespace sgpc::graph
