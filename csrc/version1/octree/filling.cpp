#include "version1/octree/filling.hpp"

#include <numeric>

#include "version1/attributes.hpp"
#include "version1/octree/folding.hpp"
#include "version1/octree/hints.hpp"

namespace sgpc::version1 {
namespace {

enum class Filling {
  folded,       // Points on the likely surface, which share the cell's label and attributes.
  centre,       // One point.
  every_point,  // The centre once for each point, with that point's own label and attributes.
};

constexpr char kWrongCount[] = "its cells do not give its number of points";

// The cell of each row, given how many rows each cell has.
template <class Counts>
Rows cells_of_rows(const Counts& counts, size_t total) {
  Rows cells;
  for (size_t cell = 0; cell < counts.size(); ++cell) {
    cells.insert(cells.end(), std::max<size_t>(size_t(counts[cell]), 1), int32_t(cell));
    expect(cells.size() <= total, kWrongCount);
  }
  expect(cells.size() == total, kWrongCount);
  return cells;
}

// A row's neighbours are the last rows of its cell's neighbours.
void set_context(FieldChain& chain, const std::vector<Key>& keys, const CellNeighbours& around, const Rows& cells) {
  Rows last_rows(keys.size());
  for (size_t row = 0; row < cells.size(); ++row) last_rows[cells[row]] = int32_t(row);
  const auto last_row = [&](int32_t cell) { return cell < 0 ? -1 : last_rows[cell]; };
  for (size_t row = 0; row < cells.size(); ++row) {
    const int32_t cell = cells[row];
    chain.ups[0].push_back(last_row(around.up[cell]));
    chain.side.push_back(last_row(around.side[cell]));
    chain.context_ids.push_back(around.context_ids[cell] & (row > 0 && cells[row - 1] == cell ? 3 : 15));
    chain.surface.push_back(coordinate(keys[cell], 2));
  }
}

Points centres_of(const Tree& tree, const Rows& cells) {
  const Vector widths = tree.lattice.widths();
  Points points;
  for (int axis = 0; axis < 3; ++axis) {
    for (const int32_t cell : cells) {
      points.axes[axis].push_back(tree.lattice.corner[axis] + (coordinate(tree.keys[cell], axis) + 0.5) * widths[axis]);
    }
  }
  return points;
}

// How many points each cell gives, or 0 for its centre alone.
std::vector<uint8_t> read_set_sizes(Stream& stream, const std::vector<Proposal>& proposals) {
  const int bias = int(clamped<int64_t>(stream.sint(0), -400, 128));  // Like a density, in 1/16 of a doubling.
  std::vector<uint8_t> sizes;
  for (const Proposal& proposal : proposals) {
    sizes.push_back(uint8_t(1 << clamped(proposal.density + bias, 0, 64) / 16));
  }
  const auto unfolded = stream.uint(size_t(), sizes.size(), "the number of unfolded cells");
  for (const int64_t cell : accumulated(read_counts(stream, unfolded, sizes.size() - 1))) sizes[size_t(cell)] = 0;
  return sizes;
}

Points place_points(const Tree& tree, const std::vector<Proposal>& proposals, const std::vector<uint8_t>& sizes) {
  const Vector widths = tree.lattice.widths();
  Points points;
  for (size_t cell = 0; cell < sizes.size(); ++cell) {
    const int size = sizes[cell];
    for (int i = 0; i < std::max(size, 1); ++i) {
      for (int axis = 0; axis < 3; ++axis) {
        const double place = size ? (proposals[cell].places[3 * (size - 1 + i) + axis] + 0.5) / 256 : 0.5;
        points.axes[axis].push_back(tree.lattice.corner[axis] +
                                    (coordinate(tree.keys[cell], axis) + place) * widths[axis]);
      }
    }
  }
  return points;
}

// Writes the points, and returns the cell of each.
Rows read_folding(Stream& stream, const Tree& tree, const Numbers& labels, const Network& network, const Cloud& cloud) {
  const std::vector<Key>& keys = tree.keys;
  const std::vector<int8_t> hints = read_hints(stream, tree, labels, cloud);
  const auto proposals = SGPC_DISPATCH(propose_points)(keys, hints.data(), tree.lattice.view(), network);
  const std::vector<uint8_t> sizes = read_set_sizes(stream, proposals);
  Rows cells = cells_of_rows(sizes, cloud.count);
  Output{cloud, {}}.put_points(nearest_storable(place_points(tree, proposals, sizes), cloud));
  return cells;
}

}  // namespace

void read_filling(Stream& stream, Parts& parts, const Tree& tree, const Model& model, const ColumnNetworks* networks,
                  Output output) {
  const Cloud& cloud = output.cloud;
  const size_t cell_count = tree.keys.size();
  const auto filling = stream.uint(Filling(), uint64_t(Filling::every_point), "what its cells hold");
  expect(filling == Filling::every_point || output.sources.empty(), "its order is not that of its points");
  const CellNeighbours around(filling == Filling::every_point || has_fields(cloud) ? tree.keys : std::vector<Key>());
  Numbers counts(cell_count);
  if (filling == Filling::every_point) {
    counts = read_counts(stream, cell_count, cloud.count - cell_count, around.choice());
  }
  for (int64_t& count : counts) ++count;
  const Rows cells = cells_of_rows(counts, filling == Filling::folded ? cell_count : cloud.count);

  FieldChain chain(parts, output, cells.size(), networks);
  if (has_fields(cloud)) set_context(chain, tree.keys, around, cells);
  if (filling == Filling::folded) {
    output.sources = read_folding(stream, tree, chain.labels(), load_network(model, "folding"), cloud);
  } else {
    output.put_points(nearest_storable(centres_of(tree, cells), cloud));
  }
  const Array<double> zeros(cells.size());
  chain.finish({{zeros, zeros, zeros}});
}

}  // namespace sgpc::version1
