// Points gathered into cubes of side kReach, and cubes into regions. All fitting works on these, not on points.
#pragma once

#include "graph/scene.hpp"

namespace sgpc::graph {

struct Voxel {
  uint64_t key;  // 16 bits each, from the top: group, x, y, z.
  Bounds<float> bounds;
  uint32_t point_count;
  uint32_t class_index;

  // The index of its class, or a number past all classes for one instance.
  uint64_t group() const { return key >> 48; }

  Vec3 middle() const {
    const auto &low = bounds.low, &high = bounds.high;
    return {0.5 * (low[0] + high[0]), 0.5 * (low[1] + high[1]), 0.5 * (low[2] + high[2])};
  }

  // Names the square of 2^shift voxels a side that is (dx, dy) squares from this voxel's.
  uint64_t square(int shift, int dx = 0, int dy = 0) const {
    return (((key >> 32 & 0xFFFF) >> shift) + dx) << 32 ^ (((key >> 16 & 0xFFFF) >> shift) + dy);
  }
};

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
    for (size_t i = 0, stride = (voxels.size() + limit - 1) / limit; i < voxels.size(); i += stride) visit(*voxels[i]);
  }

  std::vector<const Voxel*> voxels;
  Bounds<float> bounds;
  size_t point_count = 0;
};

// Sorted by key. Leaves out unlisted classes and points over 32,000 voxels from the origin, and samples terrain.
std::vector<Voxel> gather_voxels(const Scene& scene, const Classes& classes, const std::vector<int64_t>& layers);

// Each instance and each terrain class is one region. Other voxels join their class's within kReach.
std::vector<Region> grow_regions(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers);

void guess_layers(const std::vector<Voxel>& voxels, const std::vector<Region>& regions, std::vector<int64_t>& layers);

}  // namespace sgpc::graph
