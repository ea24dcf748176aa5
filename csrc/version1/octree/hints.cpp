#include "version1/octree/hints.hpp"

#include "version1/octree/folding.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kBlockLevels = 2;  // A block is four cells wide.
constexpr int kLargestDensity = 100;
constexpr double kOffsetSteps = 8;  // In a cell's width.

// Places among a cell's hints. Offsets and places have one for each axis, and layers, from 1, one each.
enum { kUsualDensity, kIsHinted, kDensity, kOffset, kCellCount = 6, kPlace, kLayer = 10, kVegetation = 15 };

int8_t as_hint(double value) { return int8_t(within(value * 64, 127.)); }

double place_in_block(Key key, int axis) { return coordinate(key, axis) & ((1 << kBlockLevels) - 1); }

struct Block {
  const int32_t *begin, *end;  // Its cells.
  int64_t density = 0;         // 0 if it has no hints.
  Vector middle = {};          // The mean place of its cells, in cell widths.
  Vector variance = {};
  Vector offset = {};  // The mean place of its points in their cells.

  int cell_count() const { return int(end - begin); }
};

Block measure_block(const int32_t* begin, const int32_t* end, const std::vector<Key>& keys) {
  Block block{begin, end};
  for (int axis = 0; axis < 3; ++axis) {
    double sum = 0;
    double squares = 0;
    for (const int32_t* cell = begin; cell < end; ++cell) {
      const double place = place_in_block(keys[*cell], axis);
      sum += place;
      squares += place * place;
    }
    block.middle[axis] = sum / block.cell_count();
    block.variance[axis] = squares / block.cell_count() - block.middle[axis] * block.middle[axis];
  }
  return block;
}

// A block's context id is from its number of cells, and from how far it is from the sensor.
void read_densities(Stream& stream, const std::vector<Key>& keys, const Lattice& lattice, std::vector<Block>& blocks) {
  CellNeighbours around(keys);
  const Vector sensor = lattice.coarser(kBlockLevels).sensor();
  for (size_t i = 0; i < blocks.size(); ++i) {
    const int cells = blocks[i].cell_count();
    const double x = coordinate(keys[i], 0) + 0.5 - sensor[0];
    const double y = coordinate(keys[i], 1) + 0.5 - sensor[1];
    const int distance = lattice.has_sensor ? clamped(binary_exponent(x * x + y * y) - 7, 0, 3) : 0;
    around.context_ids[i] = uint8_t(std::min(bit_length(cells) - 1, 4) / 2 + (cells > 7) + 4 * distance);
  }
  const Numbers densities = read_column(stream, blocks.size(), around.choice());
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i].density = densities[i];
}

// Offsets are large only across a flat surface, along an axis on which the cells hardly spread.
void read_offsets(Stream& stream, std::vector<Block>& blocks) {
  ContextIds context_ids;
  std::vector<double*> targets;
  for (int axis = 0; axis < 3; ++axis) {
    for (Block& block : blocks) {
      if (block.density == 0) continue;
      const double variance = block.variance[axis];
      const int spread = (variance > 0.01) + (variance > 0.1) + (variance > 0.2) + (variance > 0.5);
      context_ids.push_back(uint8_t(spread + (axis == 2 ? 5 : 0)));
      targets.push_back(&block.offset[axis]);
    }
  }
  if (context_ids.empty()) return;
  const Numbers offsets = read_column(stream, context_ids.size(), Choice().with_context_ids(context_ids.data()));
  for (size_t i = 0; i < offsets.size(); ++i) *targets[i] = double(offsets[i]) * (3.5 / kOffsetSteps);
}

// Ids are compared as float64.
void hint_classes(const Numbers& labels, const Cloud& cloud, int8_t* hints) {
  const NumberType type = cloud.labels->type;
  std::vector<double> ids;
  std::vector<int> places;
  for (const SemanticClass& known : cloud.schema.classes) {
    ids.push_back(to_real(known.id, known.is_past_int64 ? NumberType::u64 : NumberType::i64));
    places.push_back(known.name.find("vegetation") == std::string::npos ? kLayer + known.layer : kVegetation);
  }
  const int64_t mask = cloud.schema.packs_instances && size_of(type) > 2 ? 0xFFFF : -1;
  for (size_t cell = 0; cell < labels.size(); ++cell) {
    const double id = to_real(labels[cell] & mask, type);
    const auto found = std::lower_bound(ids.begin(), ids.end(), id);
    if (found != ids.end() && *found == id) hints[cell * kHints + places[found - ids.begin()]] = as_hint(1);
  }
}

}  // namespace

std::vector<int8_t> read_hints(Stream& stream, const Tree& tree, const Numbers& labels, const Cloud& cloud) {
  const double usual_density = stream.uint(0, kLargestDensity, "the usual density");
  const Grouping grouping = group_cells(tree.keys.data(), tree.keys.size(), kBlockLevels);
  std::vector<Block> blocks;
  for (size_t i = 0; i < grouping.keys.size(); ++i) {
    const int32_t* cells = grouping.rows.data();
    blocks.push_back(measure_block(cells + grouping.starts[i], cells + grouping.starts[i + 1], tree.keys));
  }
  read_densities(stream, grouping.keys, tree.lattice, blocks);
  read_offsets(stream, blocks);

  std::vector<int8_t> hints(tree.keys.size() * kHints);
  for (const Block& block : blocks) {
    for (const int32_t* cell = block.begin; cell < block.end; ++cell) {
      int8_t* own = &hints[size_t(*cell) * kHints];
      own[kUsualDensity] = as_hint(usual_density / 12);
      if (block.density == 0) continue;
      own[kIsHinted] = as_hint(1);
      own[kDensity] = as_hint(double(block.density) / 4);
      own[kCellCount] = as_hint(block.cell_count() / 32.);
      for (int axis = 0; axis < 3; ++axis) {
        own[kOffset + axis] = as_hint(block.offset[axis]);
        own[kPlace + axis] = as_hint((place_in_block(tree.keys[*cell], axis) - block.middle[axis]) / 2);
      }
    }
  }
  if (!labels.empty() && !cloud.schema.classes.empty()) hint_classes(labels, cloud, hints.data());
  return hints;
}

}  // namespace sgpc::version1
