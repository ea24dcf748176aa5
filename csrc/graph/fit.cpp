// From a cloud to its nodes: which regions get a box, and the terrain that each stands on.
#include <tuple>

#include "graph/census.hpp"
#include "graph/ground.hpp"
#include "graph/lattice.hpp"
#include "graph/scene_graph.hpp"
#include "graph/shapes.hpp"

namespace sgpc::graph {
namespace {

// By layer: what a point counts for when regions compete for boxes. A cyclist matters more than a bush of its size.
constexpr size_t kPointWeight[] = {0, 0, 1, 6, 12};
constexpr std::array<size_t, kAgents + 1> kLeastPoints = {0, 0, 150, 25, 13};  // In a box.

constexpr size_t kPointsPerBox = 1200;  // A box takes about 9 bytes, so this holds a graph near 0.07 bits a point.
constexpr size_t kLeastBoxBudget = 64;
constexpr double kMaxMargin = 1 << 20;   // Steps.
constexpr double kVoxelRounding = 0.02;  // Steps. Voxels are float32.

// Foliage, and what a survey left unclassified, fill volumes and have no planes to find.
bool is_shapeless(const SemanticClass& known) {
  const auto has = [&](const char* word) { return known.name.find(word) != std::string::npos; };
  return known.layer == kInfrastructure && (has("vegetation") || has("classified"));
}

std::vector<ClassTraits> traits_of(const Classes& classes, const Schema& schema) {
  const IndexMap indices(classes);
  std::vector<ClassTraits> traits(classes.size(), {kUnknownLayer, false});
  for (const SemanticClass& known : schema.classes) {
    const int32_t index = indices.find(uint64_t(known.id));
    if (index == IndexMap::kMissing) continue;
    traits[index] = {Layer(known.layer), known.layer == kTerrain || is_shapeless(known)};
  }
  return traits;
}

// The regions point into the voxels.
struct Analysis {
  std::vector<int64_t> layers;
  std::vector<Voxel> voxels;
  std::vector<Region> regions;
};

Analysis analyse(const Scene& scene, const Classes& classes, const std::vector<ClassTraits>& traits) {
  Analysis found;
  for (const ClassTraits& each : traits) found.layers.push_back(each.layer);
  found.voxels = sorted_by_key(SGPC_DISPATCH(gather_voxels)(scene, classes, traits));
  found.regions = grow_regions(found.voxels, found.layers, kLeastPoints);
  infer_layers(found.voxels, found.regions, found.layers);
  return found;
}

void keep_most_important(std::vector<Region>& regions, const std::vector<int64_t>& layers, size_t most) {
  const auto layer = [&](const Region& region) { return size_t(layers[region.class_index()]); };
  const auto is_minor = [&](const Region& region) {
    return layer(region) == kTerrain || region.point_count < kLeastPoints[layer(region)];
  };
  const auto importance = [&](const Region& region) { return region.point_count * kPointWeight[layer(region)]; };
  regions.erase(std::remove_if(regions.begin(), regions.end(), is_minor), regions.end());
  std::stable_sort(regions.begin(), regions.end(), [&](auto& a, auto& b) { return importance(a) > importance(b); });
  regions.resize(std::min(regions.size(), most));
}

void split_infrastructure(std::vector<Region>& regions, const std::vector<int64_t>& layers) {
  const size_t whole_count = regions.size();
  for (size_t i = 0; i < whole_count; ++i) {
    const Voxel& voxel = *regions[i].voxels[0];
    const bool is_instance = voxel.group() >= layers.size();
    if (layers[voxel.class_index] != kInfrastructure || is_instance || voxel.is_wide) continue;
    std::vector<Region> planes = split_into_planes(regions[i]);
    if (planes.empty()) continue;
    regions[i] = std::move(planes[0]);
    std::move(planes.begin() + 1, planes.end(), std::back_inserter(regions));
  }
}

// The node of "other" and a remainder for each class. That of a terrain class is rotated like its largest region.
std::vector<Node> remainders(const Analysis& found, bool may_rotate) {
  std::vector<const Region*> largest(found.layers.size());
  for (const Region& region : found.regions) {
    const Region*& best = largest[region.class_index()];
    if (!best || region.point_count > best->point_count) best = &region;
  }
  std::vector<Node> nodes = {Node::remainder(-1)};
  for (size_t index = 0; index < largest.size(); ++index) {
    const bool is_rotated = may_rotate && found.layers[index] == kTerrain && largest[index];
    nodes.push_back(Node::remainder(int64_t(index), is_rotated ? fit_rotation(*largest[index], kTerrain) : Int3{}));
  }
  return nodes;
}

void enclose(const Region& region, double margin, Node& node) {
  const Axes axes(node.rotation);
  Bounds<double> bounds;
  for (const Voxel* voxel : region.voxels) {
    Vec3 low = axes.along(voxel->middle());
    Vec3 high = low;
    for (size_t i = 0; i < 3; ++i) {
      double half = 0;
      for (size_t a = 0; a < 3; ++a) half += 0.5 * std::abs(axes.axis[i][a]) * voxel->bounds.size(a);
      low[i] -= half;
      high[i] += half;
    }
    bounds.add(low, high);
  }
  for (size_t a = 0; a < 3; ++a) {
    node.low[a] = int64_t(std::floor(bounds.low[a] - margin));
    node.high[a] = int64_t(std::ceil(bounds.high[a] + margin));
  }
}

// By class, and within it from small to large, with the remainder last.
void put_in_order(std::vector<Node>& nodes) {
  const auto rank = [](const Node& node) {
    double volume = 1;
    for (size_t a = 0; a < 3; ++a) volume *= double(node.high[a] - node.low[a]);
    return std::tuple(node.class_index, node.is_remainder, volume);
  };
  std::stable_sort(nodes.begin(), nodes.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
}

}  // namespace

Graph fit(const Cloud& cloud, bool zeros_are_missed, double margin) {
  const Lattice lattice = choose_lattice(cloud, zeros_are_missed);
  const Scene scene(cloud, zeros_are_missed, lattice);
  const Classes classes = SGPC_DISPATCH(take_census)(scene).common;
  Analysis found = analyse(scene, classes, traits_of(classes, cloud.schema));
  std::vector<Node> nodes = remainders(found, lattice.is_cubic());

  const size_t budget = std::clamp(cloud.count / kPointsPerBox, kLeastBoxBudget, kMaxBoxes);
  keep_most_important(found.regions, found.layers, budget);
  split_infrastructure(found.regions, found.layers);
  keep_most_important(found.regions, found.layers, budget);

  const double finest_step = *std::min_element(lattice.step.begin(), lattice.step.end());
  const Ground ground(found.voxels, found.layers);
  for (const Region& region : found.regions) {
    const Int3 rotation = lattice.is_cubic() ? fit_rotation(region, Layer(found.layers[region.class_index()])) : Int3{};
    nodes.push_back(Node::box(int64_t(region.class_index()), ground.under(region), rotation));
    enclose(region, std::min(kMaxMargin, margin / finest_step) + kVoxelRounding, nodes.back());
  }
  put_in_order(nodes);
  return {lattice, classes, found.layers, nodes};
}

std::vector<ClassLayer> class_layers(const Cloud& cloud, bool zeros_are_missed) {
  const Scene scene(cloud, zeros_are_missed, choose_lattice(cloud, zeros_are_missed));
  const auto [common, rare] = SGPC_DISPATCH(take_census)(scene);
  const std::vector<ClassTraits> traits = traits_of(common, cloud.schema);
  const bool must_infer =
      std::any_of(traits.begin(), traits.end(), [](auto each) { return each.layer == kUnknownLayer; });
  const std::vector<int64_t> inferred = must_infer ? analyse(scene, common, traits).layers : std::vector<int64_t>();
  std::vector<ClassLayer> layers;
  for (size_t i = 0; i < common.size(); ++i) {
    layers.push_back({common[i], int(must_infer ? inferred[i] : traits[i].layer)});
  }
  const std::vector<ClassTraits> rare_traits = traits_of(rare, cloud.schema);
  for (size_t i = 0; i < rare.size(); ++i) layers.push_back({rare[i], int(std::max(rare_traits[i].layer, kTerrain))});
  return layers;
}

}  // namespace sgpc::graph
