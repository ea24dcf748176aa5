#include "methods/tree/shuffled.hpp"

#include <cmath>
#include <numeric>

#include "fields/column.hpp"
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

// A tree has only one zero, and exact floats have two. Only an encoder has the `original` points.
void code_signs_of_zeros(Stream& stream, Array<double>& values, const Array<int32_t>& rows,
                         const Array<double>* original) {
  std::vector<size_t> zeros;
  Column signs;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] != 0) continue;
    zeros.push_back(i);
    if (original) signs.push_back(std::signbit((*original)[rows[i]]));
  }
  if (zeros.empty()) return;
  code_column(stream, signs, zeros.size());
  for (size_t i = 0; i < zeros.size(); ++i) {
    expect(signs[i] == 0 || signs[i] == 1, "a sign is not a bit");
    values[zeros[i]] = signs[i] ? -0. : 0.;
  }
}

// Only an encoder has the tree and the `original` points.
TreeOrder code_shuffled(Tree& tree, const Points* original, const Cloud& cloud, const Networks& networks,
                        Parts& parts) {
  code_tree(parts.points, tree.lattice, tree.cells.keys, cloud.count, cloud, networks);
  const Array<int32_t> cell_of = code_cell_of_points(parts.points, tree.cells.starts, tree.cells.size(), cloud.count);
  TreeOrder order{take_points(tree.lattice.centres(tree.cells.keys, cloud), cell_of), tree.cells.rows()};
  order.rows.resize(cloud.count);
  code_block(parts.layout, [&](auto& coder) { code_order(coder, order.rows); });
  if (!is_float(cloud.point_type()) || tree.lattice.shape != CellShape::steps) return order;
  for (int axis = 0; axis < 3; ++axis) {
    code_signs_of_zeros(parts.points, order.points.axes[axis], order.rows, original ? &original->axes[axis] : nullptr);
  }
  return order;
}

}  // namespace

std::optional<TreeOrder> encode_shuffled(const Points& points, const Cloud& cloud, const Bound& bound,
                                         const ChunkOptions& options, Parts& parts) {
  std::optional<Tree> tree = grow_tree(points, cloud, bound);
  if (!tree) return std::nullopt;
  return code_shuffled(*tree, &points, cloud, options.networks, parts);
}

TreeOrder decode_shuffled(Parts& parts, const ChunkOptions& options, const Cloud& cloud) {
  Tree tree;
  return code_shuffled(tree, nullptr, cloud, options.networks, parts);
}

}  // namespace sgpc
