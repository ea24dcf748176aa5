#include "graph/graph.hpp"

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>
#include <optional>

#include "graph/patches.hpp"

namespace py = pybind11;
using namespace sgpc::graph;

namespace {

using Integers = py::array_t<int64_t, py::array::c_style | py::array::forcecast>;
using List = std::vector<int64_t>;
constexpr py::ssize_t kNodeColumns = sizeof(Node) / sizeof(int64_t);

void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// A Scene that keeps its arrays alive.
struct OwnedScene : Scene {
  OwnedScene(py::array xyz, std::optional<Integers> classes, std::optional<Integers> ids, Vec3 from, Vec3 scale)
      : Scene{xyz.data(), py::isinstance<py::array_t<double>>(xyz), nullptr, nullptr, size_t(xyz.size() / 3), from,
              scale},
        arrays(py::make_tuple(xyz, classes, ids)) {
    require(is_double || py::isinstance<py::array_t<float>>(xyz), "points must be float32 or float64");
    require(xyz.ndim() == 2 && xyz.shape(1) == 3 && xyz.flags() & py::array::c_style,
            "points must be (N, 3) in C order");
    require(count <= INT32_MAX, "a graph holds at most 2,147,483,647 points");
    for (const auto& column : {classes, ids}) require(!column || size_t(column->size()) == count, "one label a point");
    for (size_t a = 0; a < 3; ++a)
      require(std::isfinite(from[a]) && std::isnormal(scale[a]), "the lattice is not finite");
    if (classes) labels = classes->data();
    if (ids) instances = ids->data();
  }
  py::tuple arrays;
};

template <class Number = int64_t, class Row>
py::array_t<Number> as_table(const std::vector<Row>& rows) {
  py::array_t<Number> table({rows.size(), sizeof(Row) / sizeof(Number)});
  if (!rows.empty()) std::memcpy(table.mutable_data(), rows.data(), rows.size() * sizeof(Row));
  return table;
}

void check_layers(const List& classes, const List& layers) {
  require(classes.size() == layers.size() && classes.size() < 1 << 15, "one layer a class, under 32,768 classes");
  for (int64_t layer : layers) require(layer >= kUnknownLayer && layer <= kAgents, "a layer is 0 to 4");
}

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  return work();
}

}  // namespace

PYBIND11_MODULE(_graph, module) {
  module.attr("REACH") = kReach;
  module.attr("TURN_UNIT") = kTurnUnit;

  module.def("count_labels", [](const Integers& labels) {
    return as_table(without_gil([&] { return count_labels(labels.data(), size_t(labels.size())); }));
  });

  module.def("rotations", [](const Integers& turns) {
    require(turns.ndim() == 2 && turns.shape(1) == 3, "turns must be (N, 3)");
    py::array_t<double> matrices({turns.shape(0), py::ssize_t(3), py::ssize_t(3)});
    for (py::ssize_t row = 0; row < turns.shape(0); ++row) {
      const Axes axes({turns.at(row, 0), turns.at(row, 1), turns.at(row, 2)});
      for (size_t i = 0; i < 9; ++i) matrices.mutable_data(row)[i] = axes.axis[i % 3][i / 3];
    }
    return matrices;
  });

  module.def("cut_patches", [](const py::array_t<float, py::array::c_style>& points,
                               const py::array_t<int32_t, py::array::c_style>& groups, std::vector<double> vector_bytes,
                               std::vector<size_t> caps, bool is_polar, size_t bare_points, double box_bytes,
                               double bare_bytes, double budget) {
    require(points.ndim() == 2 && points.shape(1) == 3 && groups.size() == points.shape(0), "one group a point");
    require(caps.size() == vector_bytes.size() && !std::count(caps.begin(), caps.end(), 0u),
            "one positive cap a group");
    require(box_bytes > 0 && bare_bytes > 0, "the costs must be positive");
    const CutOptions options{
        std::move(vector_bytes), std::move(caps), is_polar, bare_points, box_bytes, bare_bytes, budget};
    py::array_t<float> sorted({points.shape(0), py::ssize_t(3)});
    auto* out = reinterpret_cast<Point*>(sorted.mutable_data());
    const auto patches = without_gil([&] {
      return cut_patches(reinterpret_cast<const Point*>(points.data()), groups.data(), size_t(groups.size()), options,
                         out);
    });
    return py::make_tuple(sorted, as_table<double>(patches));
  });

  py::class_<OwnedScene>(module, "Scene")
      .def(py::init<py::array, std::optional<Integers>, std::optional<Integers>, Vec3, Vec3>())
      .def("guess_layers",
           [](const OwnedScene& scene, const List& classes, List layers) {
             check_layers(classes, layers);
             without_gil([&] { guess_layers(scene, classes, layers); });
             return layers;
           })
      .def("fit",
           [](const OwnedScene& scene, const List& classes, List layers, double margin, size_t max_boxes,
              bool may_turn) {
             check_layers(classes, layers);
             require(margin >= 0 && margin <= kMaxSteps, "the margin is out of range");
             const auto nodes =
                 without_gil([&] { return fit_nodes(scene, classes, layers, {margin, max_boxes, may_turn}); });
             return py::make_tuple(as_table(nodes), layers);
           })
      .def("assign", [](const OwnedScene& scene, const List& classes, const Integers& table, int threads) {
        require(table.ndim() == 2 && table.shape(0) > 0 && table.shape(1) == kNodeColumns, "not a table of nodes");
        std::vector<Node> nodes(size_t(table.shape(0)));
        std::memcpy(nodes.data(), table.data(), nodes.size() * sizeof(Node));
        for (const Node& node : nodes) {
          require(node.class_index >= -1 && node.class_index < int64_t(classes.size()), "a node has no class");
          for (size_t a = 0; a < 3; ++a) {
            require(node.turn[a] >= -kTurnUnit && node.turn[a] <= kTurnUnit && node.low[a] <= node.high[a],
                    "not a box");
          }
        }
        py::array_t<int32_t> node_ids(py::ssize_t(scene.count));
        int32_t* out = node_ids.mutable_data();
        without_gil([&] { assign_points(scene, classes, nodes, out, threads); });
        return py::make_tuple(node_ids, as_table(nodes));
      });
}
