// From regions to nodes: which ones get a box, and the terrain that each stands on.
#include <tuple>

#include "graph/census.hpp"
#include "graph/index_map.hpp"
#include "graph/lattice.hpp"
#include "graph/scene_graph.hpp"
#include "graph/shapes.hpp"

namespace sgpc::graph {
namespace {

// By layer: what a point counts for when regions compete for boxes. A cyclist matters more than a bush of its size.
constexpr size_t kPointWeight[] = {0, 0, 1, 6, 12};
constexpr size_t kMinImportance = 150;

constexpr size_t kPointsPerBox = 1200;  // A box takes about 9 bytes, so this holds a graph near 0.07 bits a point.
constexpr size_t kMinBoxBudget = 64;
constexpr double kMaxMargin = 1 << 20;  // Steps.

struct FitOptions {
  double margin;     // Added to every side of a box.
  size_t max_boxes;  // Remainders not counted.
  bool may_turn;
};

// The commonest terrain in each square of two voxels a side.
class Ground {
 public:
  Ground(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers) : class_count_(layers.size()) {
    for (const Voxel& voxel : voxels) {
      if (layers[voxel.class_index] != kTerrain) continue;
      const size_t index = squares_.insert(voxel.square(1));
      if (index == fullest_.size()) fullest_.push_back(&voxel);
      if (voxel.point_count > fullest_[index]->point_count) fullest_[index] = &voxel;
    }
  }

  // The class of most of the terrain around the region's foot, or -1.
  int64_t under(const Region& region) const {
    std::vector<int> votes(class_count_);
    int total = 0;
    region.sample(48, [&](const Voxel& voxel) {
      for (int neighbour = 0; neighbour < 9; ++neighbour) {
        const int32_t index = squares_.find(voxel.square(1, neighbour / 3 - 1, neighbour % 3 - 1));
        if (index == IndexMap::kMissing) continue;
        if (std::abs(region.bounds.low[2] - fullest_[index]->bounds.low[2]) > 3 * kReach) continue;
        const int weight = neighbour == 4 ? 4 : 1;
        votes[fullest_[index]->class_index] += weight, total += weight;
      }
    });
    const auto most = std::max_element(votes.begin(), votes.end());
    return 2 * *most > total ? most - votes.begin() : -1;
  }

 private:
  size_t class_count_;
  IndexMap squares_;
  std::vector<const Voxel*> fullest_;
};

void enclose(const Region& region, double margin, Node& node) {
  const Axes axes(node.turn);
  Bounds<double> bounds;
  for (const Voxel* voxel : region.voxels) {
    Vec3 low = axes.along(voxel->middle()), high = low;
    for (size_t i = 0; i < 9; ++i) {
      const double half = 0.5 * std::abs(axes.axis[i / 3][i % 3]) * voxel->bounds.size(i % 3);
      low[i / 3] -= half, high[i / 3] += half;
    }
    bounds.add(low, high);
  }
  margin += 0.02;  // Voxels are float32.
  for (size_t a = 0; a < 3; ++a) {
    node.low[a] = int64_t(std::floor(bounds.low[a] - margin));
    node.high[a] = int64_t(std::ceil(bounds.high[a] + margin));
  }
}

double volume(const Node& node) {
  return double(node.high[0] - node.low[0]) * double(node.high[1] - node.low[1]) * double(node.high[2] - node.low[2]);
}

// Also fills in the layers that are unknown.
std::vector<Node> fit_nodes(const Scene& scene, const Classes& classes, std::vector<int64_t>& layers,
                            const FitOptions& options) {
  const std::vector<Voxel> voxels = gather_voxels(scene, classes, layers);
  std::vector<Region> regions = grow_regions(voxels, layers);
  guess_layers(voxels, regions, layers);
  const auto layer = [&](const Region& region) { return Layer(layers[region.class_index()]); };
  const auto turn = [&](const Region& region) { return options.may_turn ? fit_turn(region, layer(region)) : Int3{}; };
  const auto importance = [&](const Region& region) { return region.point_count * kPointWeight[layer(region)]; };

  std::vector<Node> nodes;
  for (int64_t index = -1; index < int64_t(classes.size()); ++index) nodes.push_back({index, 1, -1, 0, {}, {}, {}});
  std::vector<Region> terrain(classes.size()), chosen;
  const auto keep_most_important = [&] {
    std::stable_sort(chosen.begin(), chosen.end(), [&](auto& a, auto& b) { return importance(a) > importance(b); });
    chosen.resize(std::min(chosen.size(), options.max_boxes));
    while (!chosen.empty() && importance(chosen.back()) < kMinImportance) chosen.pop_back();
  };
  for (Region& region : regions) {
    if (importance(region) >= kMinImportance) {
      chosen.push_back(std::move(region));
    } else if (layer(region) == kTerrain && region.point_count > terrain[region.class_index()].point_count) {
      terrain[region.class_index()] = std::move(region);
    }
  }
  keep_most_important();
  for (size_t i = 0, whole = chosen.size(); i < whole; ++i) {
    const bool is_instance = chosen[i].voxels[0]->group() >= classes.size();
    if (layer(chosen[i]) != kInfrastructure || is_instance) continue;
    std::vector<Region> planes = split_into_planes(chosen[i]);
    for (size_t k = 0; k < planes.size(); ++k) (k ? chosen.emplace_back() : chosen[i]) = std::move(planes[k]);
  }
  keep_most_important();

  for (const Region& region : terrain) {
    if (region.point_count) nodes[region.class_index() + 1].turn = turn(region);
  }
  const Ground ground(voxels, layers);
  for (const Region& region : chosen) {
    nodes.push_back({int64_t(region.class_index()), 0, ground.under(region), 0, turn(region), {}, {}});
    enclose(region, options.margin, nodes.back());
  }
  const auto rank = [](const Node& node) { return std::tuple(node.class_index, node.is_remainder, volume(node)); };
  std::stable_sort(nodes.begin(), nodes.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
  return nodes;
}

}  // namespace

Graph fit(const Cloud& cloud, bool zeros_are_missed, double margin) {
  Graph graph;
  graph.lattice = choose_lattice(cloud, zeros_are_missed);
  const Scene scene(cloud, zeros_are_missed, graph.lattice);
  graph.classes = take_census(scene).common;
  graph.layers = listed_layers(graph.classes, cloud.schema, kUnknownLayer);
  const double finest_step = *std::min_element(graph.lattice.step.begin(), graph.lattice.step.end());
  const FitOptions options{std::min(kMaxMargin, margin / finest_step),
                           std::clamp(cloud.count / kPointsPerBox, kMinBoxBudget, kMaxBoxes), graph.lattice.is_cubic()};
  graph.nodes = fit_nodes(scene, graph.classes, graph.layers, options);
  return graph;
}

std::vector<ClassLayer> class_layers(const Cloud& cloud, bool zeros_are_missed) {
  const Scene scene(cloud, zeros_are_missed, choose_lattice(cloud, zeros_are_missed));
  const Census census = take_census(scene);
  std::vector<int64_t> layers = listed_layers(census.common, cloud.schema, kUnknownLayer);
  if (std::find(layers.begin(), layers.end(), kUnknownLayer) != layers.end()) {
    const std::vector<Voxel> voxels = gather_voxels(scene, census.common, layers);
    guess_layers(voxels, grow_regions(voxels, layers), layers);
  }
  const std::vector<int64_t> rare_layers = listed_layers(census.rare, cloud.schema, kTerrain);
  std::vector<ClassLayer> found;
  for (size_t i = 0; i < layers.size(); ++i) found.push_back({census.common[i], int(layers[i])});
  for (size_t i = 0; i < rare_layers.size(); ++i) found.push_back({census.rare[i], int(rare_layers[i])});
  return found;
}

}  // namespace sgpc::graph
