// Nodes and edges as users see them.
#include "graph/scene_graph.hpp"

namespace sgpc::graph {

// Boxes are only rotated where the lattice's steps are equal.
NodeBox box_of(const Graph& graph, size_t row) {
  const Node& node = graph.nodes[row];
  const auto& [origin, step] = graph.lattice;
  NodeBox box{{}, {}, Axes(node.rotation).axis};
  for (size_t a = 0; a < 3; ++a) {
    double steps = 0;
    // In the order in which release 0.1 summed them, for the same last bit.
    for (const size_t i : {0, 2, 1}) steps += box.axes[i][a] * (double(node.low[i] + node.high[i]) / 2);
    box.centre[a] = origin[a] + steps * step[a];
    box.extent[a] = double(node.high[a] - node.low[a]) * step[a];
  }
  return box;
}

int layer_of(const Graph& graph, size_t row) {
  const int64_t index = graph.nodes[row].class_index;
  return int(index < 0 ? kTerrain : graph.layers[size_t(index)]);
}

// A terrain class has one row.
int32_t parent_of(const Graph& graph, size_t row) {
  if (layer_of(graph, row) == kTerrain) return 0;
  const auto is_before = [&](const Node& node) { return node.class_index < graph.nodes[row].stands_on; };
  return int32_t(std::partition_point(graph.nodes.begin(), graph.nodes.end(), is_before) - graph.nodes.begin() + 1);
}

}  // namespace sgpc::graph
