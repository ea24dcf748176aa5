// A graph's bytes, as docs/format/graph.md lays them out.
#include "container/values.hpp"
#include "entropy/integers.hpp"
#include "graph/packing.hpp"
#include "graph/scene_graph.hpp"

namespace sgpc::graph {
namespace {

constexpr int64_t kMaxCorner = int64_t{1} << 32;  // Steps.

// Of float64.
constexpr int kFloatDigits = 53;
constexpr int kLeastExponent = -1074;
constexpr int kOverflowExponent = 1024;

// The table's columns. The first three come once for each axis.
enum Column { kRotation = 0, kMiddle = 3, kSize = 6, kCount = 9, kGround, kColumns };

// An odd integer and a power of two, or a lone zero.
double code_float(Stream& stream, double number) {
  int exponent = 0;
  auto odd = int64_t(std::ldexp(std::frexp(number, &exponent), kFloatDigits));
  for (exponent -= kFloatDigits; odd != 0 && odd % 2 == 0; odd /= 2) ++exponent;
  odd = stream.sint(odd);
  const int64_t power = odd ? stream.sint(exponent) : 0;
  const int digits = bit_length(magnitude(odd));
  const bool fits = digits <= kFloatDigits && power >= kLeastExponent && power <= kOverflowExponent - digits;
  expect(fits, "a number is not a float64");
  return std::ldexp(double(odd), int(power));
}

// Returns the number of classes.
size_t code_lattice(Stream& stream, Lattice& lattice, size_t class_count) {
  const size_t head =
      stream.uint(2 * class_count + !lattice.is_cubic(), 2 * kMaxClasses + 1, "twice the number of classes");
  for (double& coordinate : lattice.origin) coordinate = code_float(stream, coordinate);
  const double limit = std::ldexp(1., kMaxStepExponent);
  for (size_t a = 0; a < 3; ++a) {
    lattice.step[a] = a == 0 || head % 2 ? code_float(stream, lattice.step[a]) : lattice.step[0];
    expect(lattice.step[a] >= 1 / limit && lattice.step[a] <= limit, "its step is out of range");
  }
  return head / 2;
}

void read_class_id(Stream& stream, Classes& classes) {
  const WideInteger id = (classes.empty() ? 0 : classes.back()) + code_wide_sint(stream, 0);
  expect(id >= INT64_MIN && id <= UINT64_MAX, "a label is out of range");
  expect(classes.empty() || (id > classes.back() && id - classes.front() <= UINT64_MAX), "labels repeat");
  classes.push_back(id);
}

// What a box can stand on: -1 for "other", and then the indices of the terrain classes.
std::vector<int64_t> grounds_of(const Graph& graph) {
  std::vector<int64_t> grounds = {-1};
  for (size_t index = 0; index < graph.layers.size(); ++index) {
    if (graph.layers[index] == kTerrain) grounds.push_back(int64_t(index));
  }
  return grounds;
}

// Makes the nodes, with no geometry yet, and returns the number of boxes.
size_t read_classes(Stream& stream, size_t class_count, Graph& graph) {
  size_t box_count = 0;
  graph.nodes.push_back(Node::remainder(-1));
  for (int64_t index = 0; index < int64_t(class_count); ++index) {
    read_class_id(stream, graph.classes);
    const auto entry = stream.uint(size_t(), 8 * kMaxBoxes + 7, "a class's entry");
    const size_t boxes = entry / 8;
    const bool has_remainder = entry / 4 % 2;
    graph.layers.push_back(kTerrain + int64_t(entry % 4));
    const bool fits = graph.layers.back() == kTerrain ? has_remainder && !boxes : has_remainder || boxes;
    expect(fits, "a class has the wrong nodes for its layer");
    box_count += boxes;
    expect(box_count <= kMaxBoxes, "it has over 4096 boxes");
    graph.nodes.insert(graph.nodes.end(), boxes, Node::box(index));
    if (has_remainder) graph.nodes.push_back(Node::remainder(index));
  }
  return box_count;
}

Graph read_graph(Stream stream) {
  Graph graph = {};
  const size_t box_count = read_classes(stream, code_lattice(stream, graph.lattice, 0), graph);
  std::vector<size_t> lengths(kColumns, graph.nodes.size());
  lengths[kGround] = box_count;
  const Columns columns = unpack_columns(stream, lengths);

  const std::vector<int64_t> grounds = grounds_of(graph);
  auto ground = columns[kGround].begin();
  for (size_t row = 0; row < graph.nodes.size(); ++row) {
    Node& node = graph.nodes[row];
    for (size_t a = 0; a < 3; ++a) {
      const int64_t middle = columns[kMiddle + a][row];
      const int64_t size = columns[kSize + a][row];
      node.rotation[a] = columns[kRotation + a][row];
      expect(std::abs(node.rotation[a]) <= kRotationUnit, "a rotation is out of range");
      expect(size >= 0 && size <= kMaxCorner && std::abs(middle) <= kMaxCorner, "a box is out of range");
      node.low[a] = middle - size / 2;
      node.high[a] = node.low[a] + size;
    }
    node.point_count = columns[kCount][row];
    expect(node.point_count >= 0 && (node.is_remainder || uint64_t(*ground) < grounds.size()),
           "a node is out of range");
    if (!node.is_remainder) node.stands_on = grounds[size_t(*ground++)];
  }
  return graph;
}

}  // namespace

std::string dump(const Graph& graph) {
  Stream stream;
  Lattice lattice = graph.lattice;
  code_lattice(stream, lattice, graph.classes.size());

  const std::vector<int64_t> grounds = grounds_of(graph);
  std::vector<uint64_t> entries(graph.classes.size());
  Columns columns(kColumns);
  for (const Node& node : graph.nodes) {
    if (node.class_index >= 0) entries[size_t(node.class_index)] += node.is_remainder ? 4 : 8;
    for (size_t a = 0; a < 3; ++a) {
      const int64_t size = node.high[a] - node.low[a];
      columns[kRotation + a].push_back(node.rotation[a]);
      columns[kMiddle + a].push_back(node.low[a] + size / 2);
      columns[kSize + a].push_back(size);
    }
    columns[kCount].push_back(node.point_count);
    if (node.is_remainder) continue;
    columns[kGround].push_back(std::lower_bound(grounds.begin(), grounds.end(), node.stands_on) - grounds.begin());
  }
  for (size_t index = 0; index < graph.classes.size(); ++index) {
    code_wide_sint(stream, graph.classes[index] - (index ? graph.classes[index - 1] : 0));
    stream.uint(entries[index] + uint64_t(graph.layers[index] - kTerrain));
  }
  pack_columns(stream, columns);
  return stream.written();
}

Graph load(std::string_view body) {
  return reading("scene graph", [&] { return read_graph(Stream(body)); });
}

}  // namespace sgpc::graph
