// Membership: the first box of a point's class that holds it, or else the class's remainder.
// A decoder repeats this, so it uses only arithmetic that IEEE 754 defines exactly.
#pragma once

#include "graph/index_map.hpp"
#include "graph/scene.hpp"
#include "graph/scene_graph.hpp"

namespace sgpc::graph {

struct Box {
  explicit Box(const Node& node);
  Bounds<double> envelope() const;  // Along the lattice's axes, a step wider than rounding could ever need.

  Axes axes;
  Bounds<double> own;
};

// One class's boxes, listed in order in each cell that they touch of a grid over x and y.
struct BoxGrid {
  int32_t remainder = 0;  // A row of the graph.
  size_t side = 0;        // In cells. 0 if the class has no boxes.
  double corner[2] = {};
  double cells_per_step[2] = {};
  std::vector<int32_t> rows;
  std::vector<int32_t> starts;  // In `rows`, of the cell x * side + y.
};

struct Membership {
  explicit Membership(const Graph& graph);
  const BoxGrid& grid_of(int64_t class_id) const { return grids[class_indices.find(uint64_t(class_id)) + 1]; }

  IndexMap class_indices;
  std::vector<Box> boxes;
  std::vector<BoxGrid> grids;  // The first is for classes with no node.
};

// Each takes the rows from `begin`, a multiple of kBlockRows, to `end`, which is one too or else the scene's end.
template <Target>
void assign_rows(const Membership& membership, const Scene& scene, size_t begin, size_t end, int32_t* node_ids);
template <Target>
Tallies tally_rows(const Membership& membership, const Scene& scene, size_t begin, size_t end);

}  // namespace sgpc::graph
