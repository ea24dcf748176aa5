#include "graph/membership.hpp"

#include <numeric>

#include "util/parallel.hpp"

namespace sgpc::graph {
namespace {

constexpr size_t kLeastGridSide = 4;  // Cells.
constexpr size_t kMaxGridSide = 32;
constexpr size_t kRowsPerTask = 1024 * kBlockRows;

void fill_grid(BoxGrid& grid, const std::vector<int32_t>& rows, const std::vector<Box>& boxes) {
  Bounds<double> area;
  for (const int32_t row : rows) area.add(boxes[row].envelope());
  grid.side = std::min(kLeastGridSide + rows.size(), kMaxGridSide);
  for (size_t a = 0; a < 2; ++a) {
    grid.corner[a] = area.low[a];
    grid.cells_per_step[a] = double(grid.side) / area.size(a);
  }
  const auto cell = [&](const Vec3& position, size_t a) {
    return size_t(std::min((position[a] - grid.corner[a]) * grid.cells_per_step[a], double(grid.side - 1)));
  };
  const auto for_cells_of = [&](int32_t row, auto visit) {
    const auto [low, high] = boxes[row].envelope();
    for (size_t x = cell(low, 0), last_x = cell(high, 0); x <= last_x; ++x) {
      for (size_t y = cell(low, 1), last_y = cell(high, 1); y <= last_y; ++y) visit(x * grid.side + y);
    }
  };
  // Each cell's end, which filling from the back moves to its start.
  grid.starts.resize(grid.side * grid.side + 1);
  for (const int32_t row : rows) for_cells_of(row, [&](size_t index) { ++grid.starts[index]; });
  std::partial_sum(grid.starts.begin(), grid.starts.end(), grid.starts.begin());
  grid.rows.resize(size_t(grid.starts.back()));
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    for_cells_of(*row, [&](size_t index) { grid.rows[--grid.starts[index]] = *row; });
  }
}

Tallies sum_of(const std::vector<Tallies>& parts, size_t node_count) {
  Tallies totals(node_count);
  for (const Tallies& part : parts) {
    for (size_t row = 0; row < part.size(); ++row) {
      totals[row].bounds.add(part[row].bounds);
      totals[row].count += part[row].count;
    }
  }
  return totals;
}

template <class Number>
Channel channel_of(const Array<Number>& values, NumberType type) {
  return {type, reinterpret_cast<std::byte*>(const_cast<Number*>(values.data())), sizeof(Number)};
}

}  // namespace

Box::Box(const Node& node) : axes(node.rotation) {
  std::copy(node.low.begin(), node.low.end(), own.low.begin());
  std::copy(node.high.begin(), node.high.end(), own.high.begin());
}

Bounds<double> Box::envelope() const {
  Bounds<double> result{{-1, -1, -1}, {1, 1, 1}};
  for (size_t i = 0; i < 3; ++i) {
    for (size_t a = 0; a < 3; ++a) {
      const double from = axes.axis[i][a] * own.low[i];
      const double to = axes.axis[i][a] * own.high[i];
      result.low[a] += std::min(from, to);
      result.high[a] += std::max(from, to);
    }
  }
  return result;
}

Membership::Membership(const Graph& graph)
    : class_indices(graph.classes), boxes(graph.nodes.begin(), graph.nodes.end()), grids(graph.classes.size() + 1) {
  std::vector<std::vector<int32_t>> rows(grids.size());
  for (int32_t row = 0; row < int32_t(graph.nodes.size()); ++row) {
    const auto index = size_t(graph.nodes[row].class_index + 1);
    if (graph.nodes[row].is_remainder) {
      grids[index].remainder = row;
    } else {
      rows[index].push_back(row);
    }
  }
  for (size_t index = 0; index < grids.size(); ++index) {
    if (!rows[index].empty()) fill_grid(grids[index], rows[index], boxes);
  }
}

void assign(const Graph& graph, const Cloud& cloud, bool zeros_are_missed, int32_t* node_ids, int threads) {
  const Membership membership(graph);
  const Scene scene(cloud, zeros_are_missed, graph.lattice);
  parallel_for(cloud.count, kRowsPerTask, threads, [&](size_t begin, size_t end) {
    SGPC_DISPATCH(assign_rows)(membership, scene, begin, end, node_ids);
  });
}

Tallies tally(const Graph& graph, const Cloud& cloud, bool zeros_are_missed, int threads) {
  const Membership membership(graph);
  const Scene scene(cloud, zeros_are_missed, graph.lattice);
  std::vector<Tallies> parts(cloud.count / kRowsPerTask + 1);
  parallel_for(cloud.count, kRowsPerTask, threads, [&](size_t begin, size_t end) {
    parts[begin / kRowsPerTask] = SGPC_DISPATCH(tally_rows)(membership, scene, begin, end);
  });
  return sum_of(parts, graph.nodes.size());
}

Tallies tally(const Graph& graph, const Points& points, const Array<int64_t>& class_ids, bool zeros_are_missed) {
  Cloud cloud;
  cloud.count = points.size();
  for (size_t a = 0; a < 3; ++a) cloud.points[a] = channel_of(points.axes[a], NumberType::f64);
  if (!class_ids.empty()) cloud.labels = channel_of(class_ids, NumberType::i64);
  return tally(graph, cloud, zeros_are_missed);
}

Graph settle(const Graph& graph, const std::vector<Tallies>& chunks) {
  const Tallies totals = sum_of(chunks, graph.nodes.size());
  Graph settled{graph.lattice, {}, {}, {}};
  std::vector<int64_t> new_indices(graph.classes.size() + 1, -1);  // Of each class, after that of "other".
  for (size_t row = 0; row < totals.size(); ++row) {
    const auto& [bounds, count] = totals[row];
    if (count == 0 && row > 0) continue;
    Node& node = settled.nodes.emplace_back(graph.nodes[row]);
    node.point_count = count;
    for (size_t a = 0; a < 3; ++a) {
      node.low[a] = count ? int64_t(std::floor(bounds.low[a])) : 0;
      node.high[a] = count ? int64_t(std::ceil(bounds.high[a])) : 0;
    }
    if (row == 0 || new_indices[size_t(node.class_index + 1)] >= 0) continue;
    new_indices[size_t(node.class_index + 1)] = int64_t(settled.classes.size());
    settled.classes.push_back(graph.classes[size_t(node.class_index)]);
    settled.layers.push_back(graph.layers[size_t(node.class_index)]);
  }
  for (Node& node : settled.nodes) {
    node.class_index = new_indices[size_t(node.class_index + 1)];
    node.stands_on = new_indices[size_t(node.stands_on + 1)];
  }
  return settled;
}

}  // namespace sgpc::graph
