#include "methods/tree/tree.hpp"

#include <algorithm>
#include <numeric>

#include "fields/column.hpp"
#include "fields/scalar.hpp"
#include "methods/tree/occupancy.hpp"

namespace sgpc {
namespace {

// Turns `branches` into the leaves that lie `levels` below them. Only the encoder has those.
template <class Coder>
void code_plain_levels(Coder& coder, Keys& branches, const Keys& leaves, int levels, size_t most) {
  const int bits = 3 * levels;
  Keys coded;
  BitModel has_another;
  for (const Key branch : branches) {
    const auto wanted = [&] { return coded.size() < leaves.size() ? leaves[coded.size()] : ~Key{0}; };
    do {
      const Key leaf = branch << bits | code_raw(coder, wanted(), bits);
      expect(coded.empty() || leaf > coded.back(), "its tree's cells are out of order");
      expect(coded.size() < most, "its tree has more cells than it has points");
      coded.push_back(leaf);
    } while (has_another.code(coder, wanted() >> bits == branch));
  }
  branches = std::move(coded);
}

}  // namespace

void code_last_levels(Stream& stream, Keys& keys, int levels, size_t most, const Viewpoint& view,
                      const Networks& networks) {
  if (stream.is_writing()) most = keys.size();
  Keys branches = keys;
  std::vector<Occupancy> occupancy(levels);
  if (stream.is_writing()) {
    for (int level = levels - 1; level >= 0; --level) occupancy[level] = ascend(branches);
  }
  expect(depth_of(branches) + levels <= kMostLevels, "its tree is too deep");
  if (levels > 0) SGPC_DISPATCH(code_occupancy)(stream, occupancy, branches, most, view, networks);
  const int plain = levels - int(occupancy.size());
  if (stream.is_writing() && plain == 0) return;
  for (const Occupancy& children : occupancy) branches = children_of(branches, children);
  if (plain > 0) {
    const Keys none;
    const Keys& leaves = stream.is_writing() ? keys : none;
    code_block(stream, [&](auto& coder) { code_plain_levels(coder, branches, leaves, plain, most); });
  }
  keys = std::move(branches);
}

void code_tree(Stream& stream, Lattice& lattice, Keys& keys, size_t most, const Cloud& cloud,
               const Networks& networks) {
  code_lattice(stream, lattice, cloud);
  if (!stream.is_writing()) keys = {0};
  const int levels = stream.uint(depth_of(keys), kMostLevels, "the depth of its tree");
  code_last_levels(stream, keys, levels, most, lattice.viewpoint(cloud), networks);
}

Array<int32_t> code_cell_of_points(Stream& stream, const Array<int32_t>& starts, size_t cells, size_t count) {
  expect(cells <= count, "its tree has more cells than it has points");
  Array<int32_t> cell_of(count);
  if (cells == count) {
    std::iota(cell_of.begin(), cell_of.end(), 0);
    return cell_of;
  }
  Column extras(cells);
  if (stream.is_writing()) {
    for (size_t cell = 0; cell < cells; ++cell) extras[cell] = starts[cell + 1] - starts[cell] - 1;
  }
  code_counts(stream, extras, cells, count - cells);
  auto next = cell_of.begin();
  for (size_t cell = 0; cell < cells; ++cell) next = std::fill_n(next, extras[cell] + 1, int32_t(cell));
  expect(next == cell_of.end(), "its cells do not give its number of points");
  return cell_of;
}

Points take_points(const Points& points, const Array<int32_t>& rows) {
  Points taken;
  for (int axis = 0; axis < 3; ++axis) {
    taken.axes[axis].resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) taken.axes[axis][i] = points.axes[axis][rows[i]];
  }
  return taken;
}

}  // namespace sgpc
