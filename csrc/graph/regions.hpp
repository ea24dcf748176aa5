// Voxels joined into regions, from which nodes are chosen.
#pragma once

#include "graph/voxels.hpp"

namespace sgpc::graph {

struct Region {
  void add(const Voxel& voxel) {
    voxels.push_back(&voxel);
    bounds.add(voxel.bounds);
    point_count += voxel.point_count;
  }
  size_t class_index() const { return voxels[0]->class_index; }

  // Calls visit(voxel) on at most `limit` voxels, evenly spread.
  template <class Visit>
  void sample(size_t limit, Visit visit) const {
    const size_t stride = (voxels.size() + limit - 1) / limit;
    for (size_t i = 0; i < voxels.size(); i += stride) visit(*voxels[i]);
  }

  std::vector<const Voxel*> voxels;
  Bounds<float> bounds;
  size_t point_count = 0;
};

std::vector<Voxel> sorted_by_key(const std::vector<Voxel>& voxels);

// Each instance and each terrain class is one region. Other voxels, which are sorted, join their class's within kReach.
// Regions of under `least_points[layer]` are left out.
std::vector<Region> grow_regions(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers,
                                 const std::array<size_t, kAgents + 1>& least_points);

// Replaces each kUnknownLayer, in one entry for each class, by what the class's shape suggests.
void infer_layers(const std::vector<Voxel>& voxels, const std::vector<Region>& regions, std::vector<int64_t>& layers);

}  // namespace sgpc::graph
