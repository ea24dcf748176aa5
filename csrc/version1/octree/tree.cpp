#include "version1/octree/tree.hpp"

#include "version1/octree/occupancy.hpp"

namespace sgpc::version1 {
namespace {

enum CellShape {
  kCubes,
  kBricks,  // A width for each axis.
  kSteps,   // An odd number of steps of the cloud's grid on each axis, so that centres lie on it.
  kCellShapes
};

Vector read_sizes(Stream& stream, int shape) {
  Vector sizes;
  for (int axis = 0; axis < 3; ++axis) {
    if (shape == kSteps) {
      sizes[axis] = double(stream.uint(0));
    } else {
      sizes[axis] = shape == kCubes && axis > 0 ? sizes[0] : stream.fixed(0.f);
    }
  }
  return sizes;
}

Lattice read_lattice(Stream& stream, const Cloud& cloud) {
  const int head = stream.uint(0, 2 * kCellShapes * (kMostLevels + 1) - 1, "the kind of lattice");
  const int shape = head % kCellShapes;
  const Vector sizes = read_sizes(stream, shape);
  const bool is_on_grid = shape == kSteps && cloud.grid && cloud.point_type() == NumberType::f64;
  const Grid grid = is_on_grid ? *cloud.grid : Grid{{1, 1, 1}, {0, 0, 0}};
  Lattice lattice;
  lattice.has_sensor = head / kCellShapes % 2;
  lattice.coarsening = head / kCellShapes / 2;
  lattice.metres_per_unit = metres_per_unit(slice(cloud, 0, 0))[2];
  for (int axis = 0; axis < 3; ++axis) {
    lattice.first[axis] = stream.sint(0);
    const double steps = double(lattice.first[axis]) * sizes[axis] - (shape == kSteps ? 0.5 : 0);
    lattice.corner[axis] = steps * grid.scale[axis] + grid.offset[axis];
    lattice.finest_widths[axis] = sizes[axis] * grid.scale[axis];
  }
  for (const double width : lattice.widths()) expect(std::isfinite(width) && width != 0, "its cells have no size");
  return lattice;
}

// Where nearly every branch has one leaf, the last `levels` are plain bits: the highest bit of a byte first.
std::vector<Key> read_plain_levels(Stream& stream, const std::vector<Key>& branches, int levels, size_t most) {
  const Numbers extra_leaves = read_counts(stream, branches.size(), most - branches.size());
  std::vector<Key> keys;
  for (size_t i = 0; i < branches.size(); ++i) {
    keys.insert(keys.end(), size_t(extra_leaves[i]) + 1, branches[i] << levels);
  }
  const std::string_view bytes = stream.raw({}, (3 * levels * keys.size() + 7) / 8);
  size_t position = 0;
  for (Key& key : keys) {
    for (int axis = 0; axis < 3; ++axis) {
      for (int level = 0; level < levels; ++level, ++position) {
        key |= Key(uint8_t(bytes[position / 8]) >> (7 - position % 8) & 1) << (axis * kAxisBits + level);
      }
    }
  }
  return group_cells(keys.data(), keys.size(), 0).keys;
}

Tree read_levels(Stream& stream, size_t most, const Lattice& lattice, std::vector<Key> keys, const Network& occupancy) {
  const int head = stream.uint(0, (kMostLevels + 1) * (kMostLevels + 1) - 1, "its tree's depth");
  const int levels = head % (kMostLevels + 1);
  const int plain = head / (kMostLevels + 1);
  const Key largest = (Key{1} << (kMostLevels - levels)) - 1;
  const auto has_room = [&](Key key) { return (key & ~key_of(largest, largest, largest)) == 0; };
  expect(plain <= levels && std::all_of(keys.begin(), keys.end(), has_room), "its tree is too deep");
  keys = SGPC_DISPATCH(decode_occupancy)(stream.block(), std::move(keys), levels - plain, most,
                                         lattice.coarser(plain).view(), occupancy);
  return {lattice, plain ? read_plain_levels(stream, keys, plain, most) : keys};
}

}  // namespace

Lattice Lattice::coarser(int levels) const {
  Lattice lattice = *this;
  lattice.coarsening += levels;
  return lattice;
}

Vector Lattice::widths() const {
  Vector widths;
  for (int axis = 0; axis < 3; ++axis) widths[axis] = finest_widths[axis] * double(int64_t{1} << coarsening);
  return widths;
}

Vector Lattice::sensor() const {
  Vector place;
  for (int axis = 0; axis < 3; ++axis) place[axis] = (0 - double(first[axis])) / double(int64_t{1} << coarsening);
  return place;
}

Viewpoint Lattice::view() const {
  Viewpoint view{has_sensor, {}, float(clamped(std::abs(widths()[2] * metres_per_unit), 0x1p-20, 0x1p20))};
  for (int axis = 0; has_sensor && axis < 3; ++axis) view.sensor[axis] = float(within(sensor()[axis], 0x1p22));
  return view;
}

Tree read_tree(Stream& stream, size_t most, const Cloud& cloud, const Network& occupancy) {
  return read_levels(stream, most, read_lattice(stream, cloud), {0}, occupancy);
}

Tree read_refinement(Stream& stream, size_t most, const Tree& base, const Network& occupancy) {
  return read_levels(stream, most, base.lattice.coarser(-base.lattice.coarsening), base.keys, occupancy);
}

CellNeighbours::CellNeighbours(const std::vector<Key>& keys)
    : up(keys.size()), side(keys.size()), context_ids(keys.size()) {
  earlier_neighbours(keys.data(), keys.size(), up.data(), side.data(), context_ids.data());
}

}  // namespace sgpc::version1
