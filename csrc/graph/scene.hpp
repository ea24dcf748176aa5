// A cloud's labelled points on a lattice, block by block, so that no pass over them takes fresh memory.
#pragma once

#include "cloud/cloud.hpp"
#include "graph/node.hpp"
#include "util/target.hpp"

namespace sgpc::graph {

struct Scene {
  Scene(const Cloud& cloud, bool zeros_are_missed, const Lattice& lattice);

  size_t count;
  std::array<Channel, 3> points;
  std::optional<Channel> labels;
  bool packs_instances;              // The labels have instance ids above their class ids.
  std::optional<Channel> instances;  // An attribute, which goes before those. 0 is no instance.
  bool zeros_are_missed;
  Vec3 origin, steps_per_unit;
};

constexpr size_t kBlockRows = 512;
constexpr double kNowhere = 2 * kMaxSteps;  // The position of a missed shot, and of the rows past a block's end.

struct Block {
  size_t count;
  alignas(64) double positions[3][kBlockRows];
  alignas(64) int64_t class_ids[kBlockRows];  // Zeros without labels.
  alignas(64) int64_t instances[kBlockRows];
};

// Each fills in its part of the block that starts at the row `first`.
template <Target>
void load_positions(const Scene& scene, size_t first, Block& block);
template <Target>
void load_labels(const Scene& scene, size_t first, bool with_instances, Block& block);

}  // namespace sgpc::graph
