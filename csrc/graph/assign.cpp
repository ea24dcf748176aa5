// Membership: the first box of a point's class that holds it, or else the class's remainder.
// A decoder repeats this, so it uses only arithmetic that IEEE 754 defines exactly.
#include <mutex>

#include "graph/graph.hpp"
#include "graph/index_map.hpp"
#include "util/parallel.hpp"

namespace sgpc::graph {
namespace {

constexpr size_t kMaxGridSide = 32;
constexpr size_t kRowsPerTask = 1 << 17;

struct Box {
  explicit Box(const Node& node) : axes(node.turn) {
    for (size_t a = 0; a < 3; ++a) own.low[a] = double(node.low[a]), own.high[a] = double(node.high[a]);
  }
  bool holds(const Vec3& p) const {
    int sides = 0;
    for (size_t a = 0; a < 3; ++a) sides += (p[a] >= own.low[a]) + (p[a] <= own.high[a]);
    return sides == 6;
  }
  // Along the lattice's axes, a step wider than rounding could ever need.
  Bounds<double> envelope() const {
    Bounds<double> result{{-1, -1, -1}, {1, 1, 1}};
    for (size_t i = 0; i < 9; ++i) {
      const double from = axes.axis[i / 3][i % 3] * own.low[i / 3], to = axes.axis[i / 3][i % 3] * own.high[i / 3];
      result.low[i % 3] += std::min(from, to), result.high[i % 3] += std::max(from, to);
    }
    return result;
  }
  Axes axes;
  Bounds<double> own;
};

// One class's boxes, listed in order in each cell that they touch of a grid over x and y.
class BoxGrid {
 public:
  void build(const std::vector<Box>& boxes) {
    if (rows.empty()) return;
    for (int32_t row : rows) area_.add(boxes[row].envelope());
    side_ = std::min(4 + rows.size(), kMaxGridSide);
    for (size_t a = 0; a < 2; ++a) cells_per_step_[a] = double(side_) / area_.size(a);
    cells_.resize(side_ * side_);
    for (int32_t row : rows) {
      const auto [low, high] = boxes[row].envelope();
      for (size_t x = cell(low, 0); x <= cell(high, 0); ++x) {
        for (size_t y = cell(low, 1); y <= cell(high, 1); ++y) cells_[x * side_ + y].push_back(row);
      }
    }
  }
  const std::vector<int32_t>& near(const Vec3& p) const {
    return rows.empty() ? rows : cells_[cell(p, 0) * side_ + cell(p, 1)];
  }

  std::vector<int32_t> rows;
  int32_t remainder = 0;

 private:
  size_t cell(const Vec3& p, size_t a) const {
    return size_t(int(std::min(std::max((p[a] - area_.low[a]) * cells_per_step_[a], 0.0), double(side_ - 1))));
  }
  Bounds<double> area_;
  size_t side_ = 0;
  double cells_per_step_[2] = {};
  std::vector<std::vector<int32_t>> cells_;
};

struct Tally {
  Bounds<double> bounds;
  int64_t count = 0;
};

}  // namespace

void assign_points(const Scene& scene, const std::vector<int64_t>& classes, std::vector<Node>& nodes, int32_t* node_ids,
                   int threads) {
  const IndexMap class_indices(classes);
  const std::vector<Box> boxes(nodes.begin(), nodes.end());
  std::vector<BoxGrid> grids(classes.size() + 1);  // The first is for unlisted classes.
  for (int32_t row = 0; row < int32_t(nodes.size()); ++row) {
    BoxGrid& grid = grids[nodes[row].class_index + 1];
    if (nodes[row].is_remainder) {
      grid.remainder = row;
    } else {
      grid.rows.push_back(row);
    }
  }
  for (BoxGrid& grid : grids) grid.build(boxes);

  std::vector<Tally> totals(nodes.size());
  std::mutex totals_lock;
  parallel_for(scene.count, kRowsPerTask, threads, [&](size_t begin, size_t end) {
    std::vector<Tally> tallies(nodes.size());
    const BoxGrid* grid = &grids[0];
    for (size_t i = begin; i < end; ++i) {
      if (scene.labels && (i == begin || scene.labels[i] != scene.labels[i - 1])) {
        grid = &grids[class_indices.find(scene.labels[i]) + 1];
      }
      Vec3 position, inside;
      if (!scene.locate(i, position)) {
        node_ids[i] = -1;
        continue;
      }
      const std::vector<int32_t>& near = grid->near(position);
      auto found = near.begin();
      while (found != near.end() && !boxes[*found].holds(inside = boxes[*found].axes.along(position))) ++found;
      const int32_t row = found == near.end() ? grid->remainder : *found;
      tallies[row].bounds.add(found == near.end() ? boxes[row].axes.along(position) : inside);
      ++tallies[row].count;
      node_ids[i] = row + 1;
    }
    const std::lock_guard<std::mutex> guard(totals_lock);
    for (size_t row = 0; row < nodes.size(); ++row) {
      totals[row].bounds.add(tallies[row].bounds), totals[row].count += tallies[row].count;
    }
  });

  for (size_t row = 0; row < nodes.size(); ++row) {
    const auto& [bounds, count] = totals[row];
    nodes[row].point_count = count;
    for (size_t a = 0; a < 3; ++a) {
      nodes[row].low[a] = count ? int64_t(std::floor(bounds.low[a])) : 0;
      nodes[row].high[a] = count ? int64_t(std::ceil(bounds.high[a])) : 0;
    }
  }
}

}  // namespace sgpc::graph
