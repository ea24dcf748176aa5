#include "graph/voxels.hpp"

#include <numeric>

#include "graph/index_map.hpp"

namespace sgpc::graph {
namespace {

constexpr size_t kTerrainStride = 5;  // Terrain is only needed for its direction, and for what stands on it.
constexpr uint64_t kFieldSize = 1 << 16;
constexpr double kFarthest = 32'000 * kReach;

// One counting sort for each field of the key.
std::vector<Voxel> sorted_by_key(const std::vector<Voxel>& voxels, const std::vector<uint64_t>& keys) {
  std::vector<uint32_t> order(keys.size()), next(keys.size());
  std::iota(order.begin(), order.end(), 0);
  for (int shift = 0; shift < 64 && !keys.empty(); shift += 16) {
    const auto field = [&](uint64_t key) { return uint16_t(key >> shift); };
    uint16_t least = UINT16_MAX, most = 0;
    for (uint64_t key : keys) least = std::min(least, field(key)), most = std::max(most, field(key));
    std::vector<uint32_t> starts(size_t(most - least) + 2);
    for (uint64_t key : keys) ++starts[field(key) - least + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (uint32_t index : order) next[starts[field(keys[index]) - least]++] = index;
    order.swap(next);
  }
  std::vector<Voxel> sorted;
  sorted.reserve(order.size());
  for (uint32_t index : order) sorted.push_back(voxels[index]);
  return sorted;
}

bool within_reach(const Bounds<float>& a, const Bounds<float>& b) {
  float squared = 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    const float gap = std::max(std::max(a.low[axis] - b.high[axis], b.low[axis] - a.high[axis]), 0.f);
    squared += gap * gap;
  }
  return squared <= kReach * kReach;
}

}  // namespace

std::vector<Voxel> gather_voxels(const Scene& scene, const Classes& classes, const std::vector<int64_t>& layers) {
  const IndexMap class_indices(classes);
  IndexMap instances, indices;
  std::vector<Voxel> voxels;
  size_t terrain_due = 0;
  Block block;
  for (size_t first = 0; scene.labels && first < scene.count; first += kBlockRows) {
    SGPC_DISPATCH(load_positions)(scene, first, block);
    SGPC_DISPATCH(load_labels)(scene, first, true, block);
    for (size_t row = 0, end = 0; row < block.count; row = end) {
      const int64_t label = block.class_ids[row], instance = block.instances[row];
      while (end < block.count && block.class_ids[end] == label && block.instances[end] == instance) ++end;
      const int32_t class_index = class_indices.find(label);
      if (class_index == IndexMap::kMissing) continue;
      const bool is_terrain = layers[class_index] == kTerrain;
      uint64_t group = class_index;
      if (instance != 0 && !is_terrain) {
        const uint64_t own = classes.size() + instances.insert(uint64_t(instance) * kFieldSize + group);
        if (own < kFieldSize) group = own;
      }
      Voxel* voxel = nullptr;
      if (is_terrain) row = std::max(first + row, terrain_due) - first;
      for (; row < end; row += is_terrain ? kTerrainStride : 1) {
        const Vec3 p = {block.positions[0][row], block.positions[1][row], block.positions[2][row]};
        if (std::max({std::abs(p[0]), std::abs(p[1]), std::abs(p[2])}) > kFarthest) continue;
        uint64_t key = group;
        for (double value : p) key = key << 16 | uint32_t(int32_t(value / kReach + kFieldSize / 2));
        if (!voxel || voxel->key != key) {
          const size_t index = indices.insert(key);
          if (index == voxels.size()) voxels.push_back({key, {}, 0, uint32_t(class_index)});
          voxel = &voxels[index];
        }
        voxel->bounds.add(std::array{float(p[0]), float(p[1]), float(p[2])});
        voxel->point_count += is_terrain ? kTerrainStride : 1;
      }
      if (is_terrain) terrain_due = first + row;
    }
  }
  return sorted_by_key(voxels, indices.keys());
}

std::vector<Region> grow_regions(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers) {
  std::vector<uint32_t> parent(voxels.size());
  const auto root = [&](uint32_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  // Keys are sorted, so each of the five columns that touch a voxel and come no later has a cursor that only advances.
  constexpr uint64_t kY = kFieldSize, kX = kY * kY, kColumns[] = {0, kY, kX - kY, kX, kX + kY};
  uint32_t cursors[5] = {};
  for (uint32_t i = 0; i < voxels.size(); ++i) {
    const Voxel& voxel = voxels[i];
    uint32_t own = parent[i] = i;
    if (voxel.group() >= layers.size() || layers[voxel.class_index] == kTerrain) {
      if (i && voxels[i - 1].group() == voxel.group()) parent[i] = parent[i - 1];
      continue;
    }
    for (size_t column = 0; column < 5; ++column) {
      const uint64_t beside = voxel.key - kColumns[column];
      while (voxels[cursors[column]].key < beside - 1) ++cursors[column];
      for (uint32_t j = cursors[column]; j < i && voxels[j].key <= beside + 1; ++j) {
        const uint32_t other = root(j);
        if (other == own || !within_reach(voxel.bounds, voxels[j].bounds)) continue;
        parent[std::max(own, other)] = std::min(own, other);
        own = std::min(own, other);
      }
    }
  }
  std::vector<Region> regions;
  for (uint32_t i = 0; i < voxels.size(); ++i) {  // A parent comes first, so its entry is already its region's number.
    const bool is_root = parent[i] == i;
    parent[i] = is_root ? uint32_t(regions.size()) : parent[parent[i]];
    if (is_root) regions.emplace_back();
    regions[parent[i]].add(voxels[i]);
  }
  return regions;
}

}  // namespace sgpc::graph
