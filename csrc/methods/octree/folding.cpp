#include "methods/octree/folding.hpp"

#include <algorithm>

#include "fields/column.hpp"

namespace sgpc {
namespace {

// As many points as help, and never more than `most`.
int choose_bias(const Proposals& proposals, size_t most) {
  size_t counts[kDensities] = {};
  for (const uint8_t density : proposals.densities) ++counts[density];
  for (int bias = kMostBias; bias > kLeastBias; --bias) {
    size_t total = 0;
    for (int density = 0; density < kDensities; ++density) total += counts[density] * set_size(density, bias);
    if (total <= most) return bias;
  }
  return kLeastBias;
}

// The cells whose size is 0, as the gaps between them.
void code_unfolded(Stream& stream, Array<uint8_t>& sizes) {
  Column gaps;
  for (size_t cell = 0, last = 0; stream.is_writing() && cell < sizes.size(); ++cell) {
    if (sizes[cell] > 0) continue;
    gaps.push_back(cell - last);
    last = cell;
  }
  const size_t count = stream.uint(gaps.size(), sizes.size(), "the number of unfolded cells");
  if (count > 0) code_counts(stream, gaps, count, sizes.size() - 1);
  size_t cell = 0;
  for (const int64_t gap : gaps) {
    cell += gap;
    sizes[cell] = 0;
  }
}

Filling place_points(const Level& level, const Proposals& proposals, const Array<uint8_t>& sizes,
                     const Lattice& lattice, size_t most) {
  size_t count = 0;
  for (const uint8_t size : sizes) count += size + (size == 0);
  expect(count <= most, "its cells give more points than it has");
  return SGPC_DISPATCH(spread_points)(level, proposals, sizes, count, lattice.corner(), lattice.widths());
}

}  // namespace

Filling code_folding(Stream& stream, const Tree& tree, const Cloud& cloud, size_t most, const Networks& networks) {
  const Cells& cells = tree.cells;
  const Viewpoint view = tree.lattice.viewpoint(cloud);
  const BlockStats stats = code_block_stats(stream, cells, view);
  const Level level(cells.keys);
  const Proposals proposals = SGPC_DISPATCH(propose_points)(level, stats, cells, view, networks);

  int bias = stream.is_writing() ? choose_bias(proposals, most) : 0;
  bias = kMostBias - stream.uint(kMostBias - bias, kMostBias - kLeastBias, "the bias of its densities");
  Array<uint8_t> sizes(cells.size());
  for (size_t cell = 0; cell < cells.size(); ++cell) sizes[cell] = uint8_t(set_size(proposals.densities[cell], bias));
  if (stream.is_writing()) SGPC_DISPATCH(enforce_reach)(level, proposals, cells, sizes);
  code_unfolded(stream, sizes);

  Filling filling = place_points(level, proposals, sizes, tree.lattice, most);
  round_to_storable(filling.points, cloud);
  return filling;
}

}  // namespace sgpc
