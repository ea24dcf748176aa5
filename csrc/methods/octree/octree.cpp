#include "methods/octree/octree.hpp"

#include <algorithm>
#include <cmath>

#include "fields/sample.hpp"
#include "methods/octree/contents.hpp"
#include "methods/octree/curve.hpp"
#include "methods/octree/form.hpp"
#include "methods/paths/chunk.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

// Where few points merge, a survey's flight lines can predict more than its cells do. Packets have fewer cells than
// these, and no time for a second try.
constexpr size_t kFewestCellsForPaths = 4096;
constexpr double kLongestUsefulStep = 1. / 16;  // From a row to the next, over the cloud's middle side.
constexpr size_t kSampledSteps = 255;
// Of the tree's size. A tree is preferred, since a base can share its upper levels.
constexpr double kWorthNoTree = 0.9;

bool may_gain_from_paths(const Tree& tree, const Points& points) {
  if (tree.lattice.has_sensor || tree.cells.size() < std::max(points.size() / 2, kFewestCellsForPaths)) return false;
  std::vector<double> steps;
  for (const int32_t row : spread_rows(points.size() - 1, kSampledSteps)) {
    double& step = steps.emplace_back();
    for (const Array<double>& axis : points.axes) step = std::max(step, std::abs(axis[row + 1] - axis[row]));
  }
  return median(steps) < kLongestUsefulStep * usual_side(points);
}

Outcome encode_as_paths(const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  parts.points.uint(int(OctreeForm::paths));
  ChunkSource source = prepare_source(cloud, options);
  return {code_path_chunk(parts, cloud, &source, options), class_ids(cloud)};
}

Outcome encode_the_smaller(Tree& tree, const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  Parts in_order = parts;
  Outcome without_tree = encode_as_paths(cloud, options, in_order);
  Outcome with_tree = encode_as_tree(tree, cloud, options, parts);
  if (in_order.written_size() >= kWorthNoTree * parts.written_size()) return with_tree;
  parts = std::move(in_order);
  return without_tree;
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
  const size_t tightest = bound_of_row.empty() ? 0 : *std::min_element(bound_of_row.begin(), bound_of_row.end());
  const Bound& bound = options.bounds[tightest];
  Points points = load_points(cloud);
  if (std::optional<Tree> tree = grow_tree(points, cloud, bound)) {
    const bool tries_paths = may_gain_from_paths(*tree, points);
    points = {};
    return tries_paths ? encode_the_smaller(*tree, cloud, options, parts)
                       : encode_as_tree(*tree, cloud, options, parts);
  }
  // No tree keeps the bound.
  ChunkOptions one_bound = options;
  one_bound.bounds = {bound};
  one_bound.bound_of_row.clear();
  return encode_as_paths(take_rows(cloud, rows_along_curve(cloud, points, options.merges)), one_bound, parts);
}

void decode_octree(Parts& parts, const ChunkOptions& options, const Cloud& cloud, Stream* base) {
  const OctreeForm last_form = base ? OctreeForm::refined : OctreeForm::paths;
  const OctreeForm form = parts.points.uint(OctreeForm::tree, int(last_form), "its form");
  if (form == OctreeForm::paths) {
    code_path_chunk(parts, cloud, nullptr, options);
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
