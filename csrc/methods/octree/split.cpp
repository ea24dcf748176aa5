#include "methods/octree/split.hpp"

#include <algorithm>
#include <cmath>

#include "methods/octree/contents.hpp"
#include "methods/octree/curve.hpp"
#include "methods/octree/form.hpp"
#include "methods/octree/octree.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

constexpr double kFinestShare = 1. / 4096;  // Without a tree: the finest base's tolerance, over the middle side.

Stream copy_of(const Stream& unread) {
  Stream copy;
  copy.raw(unread.unread(), 0);
  return copy;
}

bool are_all_valid(const Points& points, bool zeros_are_missed) {
  const Array<uint8_t> is_valid = valid_rows(points, zeros_are_missed);
  return std::count(is_valid.begin(), is_valid.end(), 0) == 0;
}

// By the fine cells and not by the points, which rounding may have moved across a side.
Tree coarsened(const Tree& fine, const Array<int32_t>& cell_of, const Points& points, int levels) {
  Tree tree{fine.lattice.coarser(levels), {}};
  const std::array<double, 3> corner = tree.lattice.corner();
  const std::array<double, 3> widths = tree.lattice.widths();
  Array<Member> members(points.size());
  for (size_t row = 0; row < points.size(); ++row) {
    Member& member = members[row];
    member.key = fine.cells.keys[cell_of[row]] >> 3 * levels;
    member.row = int32_t(row);
    member.place = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double inside = (points.axes[axis][row] - corner[axis]) / widths[axis] - coordinate_of(member.key, axis);
      const double place = inside > 0 ? std::min(inside * (1 << kPlaceBits), (1 << kPlaceBits) - 1.) : 0;
      member.place |= uint32_t(place) << kPlaceBits * axis;
    }
  }
  tree.cells = group_by_key(std::move(members));
  return tree;
}

}  // namespace

struct Splitter::Decoded {
  Parts unread;
  ChunkOptions options;
  OwnedCloud cloud;
  std::optional<Tree> tree;
  Array<int32_t> cell_of;
  double finest;
};

Splitter::Splitter(const Parts& parts, const ChunkOptions& options, const Cloud& like)
    : decoded_(new Decoded{parts, {}, allocate_like(slice(like, 0, 0), like.count), {}, {}, 0}) {
  Decoded& own = *decoded_;
  own.options.networks = options.networks;
  own.options.zeros_are_missed = options.zeros_are_missed;
  for (Attribute& attribute : own.cloud.attributes) {
    for (Channel& channel : attribute.channels) channel.data = nullptr;
  }
  Parts reading = parts;
  if (reading.points.uint(OctreeForm::tree, int(OctreeForm::paths), "its form") == OctreeForm::tree) {
    Tree& tree = own.tree.emplace();
    code_tree(reading.points, tree.lattice, tree.cells.keys, like.count, like, options.networks);
    own.cell_of = decode_contents(tree, reading, own.options, own.cloud);
    const auto [x, y, z] = tree.lattice.widths();
    own.finest = std::sqrt(x * x + y * y + z * z) / 2;
    // A refinement starts from cells as many levels up as its base says, so the base of a base cannot be built on.
    if (tree.lattice.coarsening > 0) own.tree.reset();
  } else {
    reading = parts;
    decode_octree(reading, own.options, own.cloud);
  }
  own.cloud.attributes.clear();
  const Points points = load_points(own.cloud);
  expect(are_all_valid(points, false), "it has points that are not finite");
  if (!own.tree) own.finest = usual_side(points) * kFinestShare;
}

Splitter::~Splitter() = default;

const Cloud& Splitter::cloud() const { return decoded_->cloud; }

double Splitter::finest() const { return decoded_->finest; }

Base Splitter::base(double distance) const {
  const Decoded& own = *decoded_;
  if (own.tree) {
    int levels = 0;
    while (levels < kMostLevels && own.finest * (2 << levels) * kSafety <= distance) ++levels;
    Base base;
    Tree tree = coarsened(*own.tree, own.cell_of, load_points(own.cloud), levels);
    base.outcome = encode_as_tree(tree, own.cloud, own.options, base.parts);
    base.levels = levels;
    const double reach = own.finest * (1 << levels);
    // Rounding may have moved both a point of the chunk and one of its base.
    const double largest = SGPC_DISPATCH(extent_of)(base.outcome.points).largest_size() + 2 * reach;
    base.distance = reach + 2 * resolution_at(largest, own.cloud);
    // A wide cell's point may fall on the origin, or past the largest float.
    if (are_all_valid(base.outcome.points, own.options.zeros_are_missed)) return base;
  }
  ChunkOptions options = own.options;
  options.bounds = {{distance}};
  Base base;
  base.outcome = encode_octree(own.cloud, options, base.parts);
  base.distance = distance;
  return base;
}

Parts Splitter::refinement(const Base& base) const {
  const Decoded& own = *decoded_;
  // All but the tree depends only on the finest cells, and stays as it is.
  Parts parts{{}, copy_of(own.unread.layout), copy_of(own.unread.labels), {}};
  for (const Stream& attribute : own.unread.attributes) parts.attributes.push_back(copy_of(attribute));
  if (!base.levels) {
    parts.points = copy_of(own.unread.points);
    return parts;
  }
  parts.points.uint(int(OctreeForm::refined));
  Keys keys = own.tree->cells.keys;
  code_last_levels(parts.points, keys, *base.levels, keys.size(), own.tree->lattice.viewpoint(own.cloud),
                   own.options.networks);
  return parts;
}

}  // namespace sgpc
