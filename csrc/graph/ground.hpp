// The terrain that a region stands on.
#pragma once

#include "graph/index_map.hpp"
#include "graph/regions.hpp"

namespace sgpc::graph {

// The commonest terrain in each square of two reaches a side. It points into the voxels.
class Ground {
 public:
  Ground(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers);

  // The index of the class of most of the terrain around the region's foot, or -1.
  int64_t under(const Region& region) const;

 private:
  size_t class_count_;
  IndexMap squares_;
  std::vector<const Voxel*> fullest_;  // Of each square.
};

}  // namespace sgpc::graph
