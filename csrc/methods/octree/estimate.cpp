// The tolerance for a budget, from the cells at each level of a trial tree and the bits that a cell usually takes.

#include <algorithm>
#include <cmath>

#include "fields/sample.hpp"
#include "methods/octree/curve.hpp"
#include "methods/octree/octree.hpp"
#include "methods/tree/lattice.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

constexpr double kFinestShare = 1. / 2048;  // The trial's tolerance, over the cloud's middle side.

// What the parts of a file usually take.
constexpr double kBitsPerChild = 0.72;
constexpr double kBitsPerParent = 2.35;
constexpr double kBitsPerLabel = 0.25;
constexpr double kBitsPerAttribute = 4.7;
constexpr double kHeaderBytes = 150;
constexpr double kGraphBytes = 750;

// What a tree that ends at each level would take, from the leaves up.
std::vector<double> bits_by_level(Keys keys, double bits_per_leaf) {
  std::vector<double> counts = {double(keys.size())};
  while (keys.size() > 1) counts.push_back(double(ascend(keys).size()));
  std::vector<double> bits(counts.size());
  double tree_bits = 0;
  for (size_t level = counts.size(); level-- > 0;) {
    const double parents = level + 1 < counts.size() ? counts[level + 1] : 1;
    tree_bits += kBitsPerChild * counts[level] + kBitsPerParent * parents;
    bits[level] = tree_bits + bits_per_leaf * counts[level];
  }
  return bits;
}

}  // namespace

double estimate_octree_tolerance(const Cloud& cloud, double max_bytes) {
  Points points = load_points(cloud);
  const Array<uint8_t> is_valid = valid_rows(points, zeros_are_missed(cloud));
  Array<int32_t> rows;
  for (size_t row = 0; row < cloud.count; ++row) {
    if (is_valid[row]) rows.push_back(int32_t(row));
  }
  if (rows.size() < cloud.count) points = take_points(points, rows);
  const double finest = usual_side(points) * kFinestShare;
  const std::optional<Tree> tree = rows.empty() ? std::nullopt : grow_tree(points, cloud, {finest});
  if (!tree) return finest;

  double bits_per_leaf = cloud.labels ? kBitsPerLabel : 0;
  for (const Attribute& attribute : cloud.attributes) bits_per_leaf += kBitsPerAttribute * attribute.channels.size();
  const std::vector<double> bits = bits_by_level(tree->cells.keys, bits_per_leaf);
  const double budget = 8 * std::max(max_bytes - kHeaderBytes - (cloud.labels ? kGraphBytes : 0), 1.);
  double tolerance = std::abs(tree->lattice.widths()[0]) * kHalfDiagonal;
  for (size_t level = 0; level + 1 < bits.size() && bits[level] > budget; ++level) {
    // The share of this doubling that is needed, and nearly 2 to that power.
    const double share = std::min(rough_log2(bits[level] / budget) / rough_log2(bits[level] / bits[level + 1]), 1.);
    tolerance *= 1 + share * (2 + share) / 3;
  }
  return tolerance;
}

}  // namespace sgpc
