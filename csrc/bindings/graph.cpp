// The submodule sgpc._core.graph. A graph is the tuple (lattice, classes, layers, rows) of sgpc/graph/table.py.

#include <cstring>

#include "bindings/clouds.hpp"
#include "bindings/records.hpp"
#include "container/values.hpp"
#include "graph/lattice.hpp"
#include "graph/packing.hpp"
#include "graph/patches.hpp"
#include "graph/scene_graph.hpp"

namespace sgpc::bindings {
namespace {

using namespace graph;

template <class Number>
using Table = py::array_t<Number, py::array::c_style | py::array::forcecast>;

void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

template <class Number, class Row>
py::array_t<Number> as_table(const std::vector<Row>& rows) {
  return py::array_t<Number>({rows.size(), sizeof(Row) / sizeof(Number)}, reinterpret_cast<const Number*>(rows.data()));
}

py::tuple from_graph(const Graph& graph) {
  return py::make_tuple(py::make_tuple(graph.lattice.origin, graph.lattice.step), graph.classes, graph.layers,
                        as_table<int64_t>(graph.nodes));
}

// Checks what keeps the core within its arrays. Tables come from `fit` and `load`, but Python can change them.
Graph to_graph(const py::tuple& table) {
  const auto [origin, step] = table[0].cast<std::array<Vec3, 2>>();
  const auto rows = table[3].cast<Table<int64_t>>();
  require(rows.ndim() == 2 && rows.shape(0) > 0 && rows.strides(0) == sizeof(Node), "not a table of nodes");
  Graph graph{{origin, step}, table[1].cast<Classes>(), table[2].cast<std::vector<int64_t>>(), {}};
  require(graph.classes.size() == graph.layers.size(), "a class has no layer");
  graph.nodes.resize(size_t(rows.shape(0)));
  std::memcpy(graph.nodes.data(), rows.data(), size_t(rows.nbytes()));
  for (const Node& node : graph.nodes) {
    const auto is_class = [&](int64_t index) { return index >= -1 && index < int64_t(graph.classes.size()); };
    require(is_class(node.class_index) && is_class(node.stands_on), "a node has no class");
    for (size_t a = 0; a < 3; ++a) {
      require(node.rotation[a] >= -kRotationUnit && node.rotation[a] <= kRotationUnit && node.low[a] <= node.high[a],
              "not a box");
    }
  }
  return graph;
}

py::tuple fit_to(py::handle source, double margin) {
  const CloudView cloud(source);
  require(margin >= 0, "the margin is negative");
  return from_graph(without_gil([&] { return fit(cloud, zeros_are_missed(cloud), margin); }));
}

py::tuple settle_on(const py::tuple& table, py::handle source, int threads) {
  const Graph graph = to_graph(table);
  const CloudView cloud(source);
  return from_graph(
      without_gil([&] { return settle(graph, {tally(graph, cloud, zeros_are_missed(cloud), threads)}); }));
}

py::array_t<int32_t> node_ids_of(const py::tuple& table, py::handle source, int threads) {
  const Graph graph = to_graph(table);
  const CloudView cloud(source);
  py::array_t<int32_t> node_ids(cloud.count);
  int32_t* target = node_ids.mutable_data();
  without_gil([&] { assign(graph, cloud, zeros_are_missed(cloud), target, threads); });
  return node_ids;
}

py::dict layers_of(py::handle source) {
  const CloudView cloud(source);
  py::dict layers;
  for (const auto& [id, layer] : without_gil([&] { return class_layers(cloud, zeros_are_missed(cloud)); })) {
    layers[py::cast(id)] = layer;
  }
  return layers;
}

py::tuple describe(const py::tuple& table) {
  const Graph graph = to_graph(table);
  std::vector<NodeBox> boxes;
  std::vector<int32_t> parents;
  for (size_t row = 0; row < graph.nodes.size(); ++row) {
    boxes.push_back(box_of(graph, row));
    parents.push_back(parent_of(graph, row));
  }
  return py::make_tuple(as_table<double>(boxes), parents);
}

py::list sample_of(py::handle source) {
  const CloudView cloud(source);
  py::list axes;
  for (const auto& axis : sample_points(cloud, zeros_are_missed(cloud)).points.axes) {
    axes.append(py::array_t<double>(axis.size(), axis.data()));
  }
  return axes;
}

py::bytes pack(const std::vector<Table<int64_t>>& arrays) {
  Columns columns;
  for (const auto& array : arrays) columns.emplace_back(array.data(), array.data() + array.size());
  Stream stream;
  pack_columns(stream, columns);
  return stream.written();
}

py::list unpack(py::handle bytes, const std::vector<size_t>& lengths) {
  Stream stream(to_bytes(bytes));
  py::list arrays;
  for (const auto& column : reading("chunk", [&] { return unpack_columns(stream, lengths); })) {
    arrays.append(py::array_t<int64_t>(column.size(), column.data()));
  }
  return arrays;
}

py::tuple cut(const Table<float>& points, const Table<int32_t>& groups, std::vector<double> vector_bytes,
              std::vector<size_t> caps, bool is_polar, size_t bare_points, double box_bytes, double bare_bytes,
              double budget, int threads) {
  require(points.ndim() == 2 && points.shape(1) == 3 && groups.size() == points.shape(0), "one group a point");
  require(caps.size() == vector_bytes.size() && !std::count(caps.begin(), caps.end(), 0u), "one positive cap a group");
  require(box_bytes > 0 && bare_bytes > 0, "the costs must be positive");
  const CutOptions options{
      std::move(vector_bytes), std::move(caps), is_polar, bare_points, box_bytes, bare_bytes, budget, threads};
  py::array_t<float> sorted({points.shape(0), py::ssize_t(3)});
  auto* target = reinterpret_cast<Point*>(sorted.mutable_data());
  const auto patches = without_gil([&] {
    return cut_patches(reinterpret_cast<const Point*>(points.data()), groups.data(), size_t(groups.size()), options,
                       target);
  });
  return py::make_tuple(sorted, as_table<double>(patches));
}

}  // namespace

void bind_graph(py::module_& core) {
  py::module_ module = core.def_submodule("graph");
  module.attr("STREET_STEP") = kStreetReach / kReach;
  module.def("fit", &fit_to);
  module.def("settle", &settle_on);
  module.def("assign", &node_ids_of);
  module.def("class_layers", &layers_of);
  module.def("describe", &describe);
  module.def("dump", [](const py::tuple& table) { return py::bytes(dump(to_graph(table))); });
  module.def("load", [](py::handle body) { return from_graph(load(to_bytes(body))); });
  module.def("sample_points", &sample_of);
  module.def("pack_columns", &pack);
  module.def("unpack_columns", &unpack);
  module.def("cut_patches", &cut);
}

}  // namespace sgpc::bindings
