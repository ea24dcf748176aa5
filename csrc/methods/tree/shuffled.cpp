#include "methods/tree/shuffled.hpp"

#include <cstring>
#include <numeric>

#include "fields/scalar.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

constexpr int kChoiceBits = 26;  // The finest that the range coder divides.

// In log2(count!) bits: each row in turn is drawn from those that are left, and the last of them takes its place.
template <class Coder>
void code_order(Coder& coder, Array<int32_t>& rows) {
  expect(rows.size() <= 1 << kChoiceBits, "it has too many rows to put in order");
  Array<int32_t> left(rows.size());
  std::iota(left.begin(), left.end(), 0);
  Array<int32_t> index_in_left = Coder::kEncoding ? left : Array<int32_t>();
  for (int32_t& row : rows) {
    const auto share = uint32_t(1 << kChoiceBits) / uint32_t(left.size());
    uint32_t index;
    if constexpr (Coder::kEncoding) {
      index = index_in_left[row];
      index_in_left[left.back()] = index;
    } else {
      index = coder.peek(kChoiceBits) / share;
      expect(index < left.size(), "its order names a row that it lacks");
      row = left[index];
    }
    coder.narrow(index * share, share, kChoiceBits);
    left[index] = left.back();
    left.pop_back();
  }
}

// An encoder gives the tree.
TreeOrder code_shuffled(Tree& tree, const Cloud& cloud, const Networks& networks, Parts& parts) {
  code_tree(parts.points, tree.lattice, tree.cells.keys, cloud.count, cloud, networks);
  const Array<int32_t> cell_of = code_cell_of_points(parts.points, tree.cells.starts, tree.cells.size(), cloud.count);
  TreeOrder order{take_points(tree.lattice.centres(tree.cells.keys, cloud), cell_of), tree.cells.rows()};
  order.rows.resize(cloud.count);
  code_block(parts.layout, [&](auto& coder) { code_order(coder, order.rows); });
  return order;
}

// A tree has one zero.
bool has_negative_zero(const Array<double>& values) {
  constexpr double kNegativeZero = -0.;
  return std::any_of(values.begin(), values.end(),
                     [&](const double& value) { return std::memcmp(&value, &kNegativeZero, sizeof value) == 0; });
}

}  // namespace

std::optional<TreeOrder> encode_shuffled(const Points& points, const Cloud& cloud, const Bound& bound,
                                         const ChunkOptions& options, Parts& parts) {
  for (int axis = 0; axis < 3; ++axis) {
    if (bound.per_axis()[axis] == 0 && has_negative_zero(points.axes[axis])) return std::nullopt;
  }
  std::optional<Tree> tree = grow_tree(points, cloud, bound);
  if (!tree) return std::nullopt;
  return code_shuffled(*tree, cloud, options.networks, parts);
}

TreeOrder decode_shuffled(Parts& parts, const ChunkOptions& options, const Cloud& cloud) {
  Tree tree;
  return code_shuffled(tree, cloud, options.networks, parts);
}

}  // namespace sgpc
