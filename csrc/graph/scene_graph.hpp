// The scene graph: what is in a cloud, as labelled boxes in layers. docs/format/graph.md defines it.
//
// An encoder fits a graph to its input, tallies the points as they will decode, settles the graph on the tallies, and
// dumps it. A decoder loads it and assigns the points.
#pragma once

#include <string>
#include <string_view>

#include "cloud/cloud.hpp"
#include "graph/node.hpp"

namespace sgpc::graph {

struct Graph {
  Lattice lattice;
  Classes classes;              // Those that have nodes, in rising order.
  std::vector<int64_t> layers;  // Of each class.
  std::vector<Node> nodes;      // Row r has the node id r + 1, since 0 is the frame.
};

// Roomy boxes and edges, to be settled on points that lie within `margin` of the cloud's.
Graph fit(const Cloud& cloud, bool zeros_are_missed, double margin);

// The points of one node: their number, and their bounds along its axes.
struct Tally {
  Bounds<double> bounds;
  int64_t count = 0;
};
using Tallies = std::vector<Tally>;  // One for each node.

// For one chunk as it will decode. `class_ids` is empty without labels. Chunks may be tallied on any thread.
Tallies tally(const Graph& graph, const Points& points, const Array<int64_t>& class_ids, bool zeros_are_missed);
Tallies tally(const Graph& graph, const Cloud& cloud, bool zeros_are_missed, int threads = 1);

// The graph to store with these chunks: true counts, tight boxes, and no empty nodes.
Graph settle(const Graph& graph, const std::vector<Tallies>& chunks);

// Writes each row's node id, or -1 for a missed shot. The same on every machine.
void assign(const Graph& graph, const Cloud& cloud, bool zeros_are_missed, int32_t* node_ids, int threads = 1);

// The body of a graph record.
std::string dump(const Graph& graph);
Graph load(std::string_view body);

struct ClassLayer {
  WideInteger id;
  int layer;
};

// Every class in the cloud, with the schema's layer or else the one that `fit` would take from its shape.
std::vector<ClassLayer> class_layers(const Cloud& cloud, bool zeros_are_missed);

// A node as users see it, in the cloud's unit. A point p is inside if |dot(p - centre, axes[i])| <= extent[i] / 2.
struct NodeBox {
  Vec3 centre, extent;
  std::array<Vec3, 3> axes;
};

NodeBox box_of(const Graph& graph, size_t row);
int layer_of(const Graph& graph, size_t row);
// The node id of a row's parent: 0, the frame, for terrain, and else the terrain that it stands on.
int32_t parent_of(const Graph& graph, size_t row);

}  // namespace sgpc::graph
