#include "methods/octree/octree.hpp"

#include <algorithm>

#include "fields/field.hpp"
#include "methods/octree/contents.hpp"
#include "methods/octree/curve.hpp"
#include "methods/octree/form.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

Points code_along_curve(Parts& parts, const Cloud& cloud, const ChunkOptions& options) {
  const Raster raster = Raster::of_runs(cloud.count);
  for (const Channel& channel : cloud.points) code_field(parts.points, {channel}, raster, {}, options.networks);
  Points points = load_points(cloud);
  code_fields_along_curve(parts, cloud, points, options);
  return points;
}

void decode_refined_tree(Stream& stream, Stream& base, Tree& tree, const Cloud& cloud, const Networks& networks) {
  base.uint(OctreeForm::tree, int(OctreeForm::tree), "the form of its base");
  code_tree(base, tree.lattice, tree.cells.keys, cloud.count, cloud, networks);
  const int levels = tree.lattice.coarsening;
  tree.lattice.coarsening = 0;
  code_last_levels(stream, tree.cells.keys, levels, cloud.count, tree.lattice.viewpoint(cloud), networks);
}

}  // namespace

Outcome encode_as_tree(Tree& tree, const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  parts.points.uint(int(OctreeForm::tree));
  code_tree(parts.points, tree.lattice, tree.cells.keys, tree.cells.size(), cloud, options.networks);
  return encode_contents(tree, cloud, options, parts);
}

Outcome encode_octree(const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  const Array<uint8_t>& bound_of_row = options.bound_of_row;
  const Bound& bound =
      options.bounds[bound_of_row.empty() ? 0 : *std::min_element(bound_of_row.begin(), bound_of_row.end())];
  std::optional<Tree> tree = grow_tree(load_points(cloud), cloud, bound);
  if (tree) return encode_as_tree(*tree, cloud, options, parts);

  parts.points.uint(int(OctreeForm::along_curve));
  const OwnedCloud sorted = take_rows(cloud, rows_along_curve(cloud, load_points(cloud), options.merges));
  return {code_along_curve(parts, sorted, options), class_ids(sorted)};
}

void decode_octree(Parts& parts, const ChunkOptions& options, const Cloud& cloud, Stream* base) {
  const OctreeForm last_form = base ? OctreeForm::refined : OctreeForm::in_order;
  const OctreeForm form = parts.points.uint(OctreeForm::tree, int(last_form), "its form");
  if (form == OctreeForm::along_curve || form == OctreeForm::in_order) {
    code_along_curve(parts, cloud, options);
    return;
  }
  Tree tree;
  if (form == OctreeForm::refined) {
    decode_refined_tree(parts.points, *base, tree, cloud, options.networks);
  } else {
    code_tree(parts.points, tree.lattice, tree.cells.keys, cloud.count, cloud, options.networks);
  }
  decode_contents(tree, parts, options, cloud);
}

}  // namespace sgpc
