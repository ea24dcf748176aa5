// Each method's chunk, which may hold the other method's coding.
#include "version1/version1.hpp"

#include "version1/octree/filling.hpp"
#include "version1/ordered/geometry.hpp"
#include "version1/permutation.hpp"

namespace sgpc::version1 {
namespace {

enum class OctreeForm {
  tree,
  plain,     // Points with no tree, for a tolerance too fine for one.
  in_order,  // As `ordered` codes them.
  refined,   // The tree goes on from the base's cells.
};

const Model& read_bundled(Stream& stream, const Models& models, const char* kind) {
  return models.find_bundled(stream.fixed(ModelId()), kind);
}

// Rows in no useful order: the tree of `octree`, and the order.
void read_shuffled(Parts& parts, const Models& models, const ColumnNetworks* networks, const Cloud& cloud) {
  const Model& model = read_bundled(parts.points, models, "octree");
  const Tree tree = read_tree(parts.points, cloud.count, cloud, load_network(model, "occupancy"));
  Output output{cloud, {}};
  output.set_order(decode_permutation(parts.layout.block(), uint32_t(cloud.count)));
  read_filling(parts.points, parts, tree, model, networks, std::move(output));
}

void read_ordered(Parts& parts, const Models& models, const OrderedNetworks& networks, const Cloud& cloud) {
  if (parts.layout.flag(false, "whether it has a tree")) return read_shuffled(parts, models, networks.columns, cloud);
  const Layout layout = read_layout(parts.layout, cloud.count);
  Output output{cloud, {}};
  output.set_order(layout.order);
  FieldChain chain(parts, output, cloud.count, networks.columns);
  const Coordinates points = read_geometry(parts.points, layout, networks, chain);
  output.put_points(points);
  chain.finish(cloud.attributes.empty() ? Points() : to_points(points, cloud.point_type()));
}

void read_plain(Parts& parts, const Cloud& cloud) {
  const Output output{cloud, {}};
  output.put_points(read_group(parts.points, cloud, Tracks::one(cloud.count)).points);
  FieldChain(parts, output, cloud.count, nullptr).finish({});
}

}  // namespace

void decode_ordered(Parts& parts, const Models& models, const Cloud& cloud) {
  const Model* model = models.of_frame;
  if (!model) return read_ordered(parts, models, {}, cloud);
  const Network ranges = load_network(*model, "ranges");
  const ColumnNetworks columns{load_network(*model, "columns"), load_network(*model, "levels")};
  read_ordered(parts, models, {&ranges, &columns}, cloud);
}

void decode_octree(Parts& parts, Parts* base, const Models& models, const Cloud& cloud) {
  const auto form =
      parts.points.uint(OctreeForm(), uint64_t(base ? OctreeForm::refined : OctreeForm::in_order), "its form");
  if (form == OctreeForm::plain) return read_plain(parts, cloud);
  if (form == OctreeForm::in_order) {
    return decode_ordered(parts, {&read_bundled(parts.points, models, "ordered"), models.find_bundled}, cloud);
  }
  expect(models.of_frame, "its frame names no model");
  const Network occupancy = load_network(*models.of_frame, "occupancy");
  const bool is_refined = form == OctreeForm::refined;
  if (is_refined) base->points.uint(OctreeForm(), uint64_t(OctreeForm::tree), "the form of its base");
  Tree tree = read_tree(is_refined ? base->points : parts.points, cloud.count, cloud, occupancy);
  if (is_refined) tree = read_refinement(parts.points, cloud.count, tree, occupancy);
  read_filling(parts.layout, parts, tree, *models.of_frame, nullptr, {cloud, {}});
}

}  // namespace sgpc::version1
