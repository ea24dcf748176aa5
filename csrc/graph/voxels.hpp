// Points gathered into cubes. All fitting works on these, not on points.
#pragma once

#include "graph/scene.hpp"

namespace sgpc::graph {

constexpr int kKeyFieldBits = 16;

struct Voxel {
  uint64_t key;  // Four fields, from the top: group, x, y, z.
  Bounds<float> bounds;
  uint32_t point_count;
  uint16_t class_index;
  bool is_wide;  // Its side is twice kReach, and not kReach.

  // The index of its class, or a number past all classes for one instance.
  uint64_t group() const { return key >> 3 * kKeyFieldBits; }

  Vec3 middle() const {
    const auto& [low, high] = bounds;
    return {0.5 * (low[0] + high[0]), 0.5 * (low[1] + high[1]), 0.5 * (low[2] + high[2])};
  }

  // Names the square of 2^shift reaches a side that is (dx, dy) squares from this voxel's. `shift` is at least 1.
  uint64_t square(int shift, int dx = 0, int dy = 0) const {
    const uint64_t x = uint16_t(key >> 2 * kKeyFieldBits) >> (shift - is_wide);
    const uint64_t y = uint16_t(key >> kKeyFieldBits) >> (shift - is_wide);
    return (x + dx) << 32 ^ (y + dy);
  }
};

// What a schema says of a class.
struct ClassTraits {
  Layer layer;
  bool is_wide;  // No planes are looked for in it, so wide voxels do.
};

// In no order. Leaves out classes that are not listed and points over 32,000 reaches from the origin, and samples
// terrain. There is one of `traits` for each of `classes`.
template <Target>
std::vector<Voxel> gather_voxels(const Scene& scene, const Classes& classes, const std::vector<ClassTraits>& traits);

}  // namespace sgpc::graph
