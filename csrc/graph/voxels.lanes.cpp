#include "graph/voxels.hpp"

#include "graph/batches.hpp"
#include "graph/index_map.hpp"

namespace sgpc::graph {
namespace {

constexpr int kTerrainStride = 5;  // Terrain is only needed for its direction, and for what stands on it.
constexpr int32_t kFieldSize = 1 << kKeyFieldBits;
constexpr double kFarthest = 32'000 * kReach;
constexpr size_t kRowsPerSlot = 8;  // Of the hash table, at first.
constexpr size_t kLeastSlotsPerVoxel = 3;

// Bits 0, kTerrainStride, 2 kTerrainStride ...
constexpr Lanes kTerrainLanes = [] {
  Lanes lanes = 0;
  for (int lane = 0; lane < 32; lane += kTerrainStride) lanes |= 1u << lane;
  return lanes;
}();

using Corner = float __attribute__((vector_size(16)));  // x, y, z and a spare.

// The rows of a block that count, and their voxels.
struct Located {
  size_t count = 0;
  uint16_t rows[kBlockRows];
  alignas(64) int32_t groups[kBlockRows];  // Twice the group, plus 1 for wide voxels. This and the rest go by row.
  alignas(64) uint64_t keys[kBlockRows];
  alignas(64) float positions[kBlockRows][4];
};

// Numbers each class, and after them each instance of a class.
class Groups {
 public:
  Groups(const Classes& classes, const std::vector<ClassTraits>& traits) : class_indices_(classes), traits_(traits) {
    for (size_t index = 0; index < classes.size(); ++index) class_of_group_.push_back(uint16_t(index));
  }

  uint16_t class_of(uint64_t group) const { return class_of_group_[group]; }

  // Fills in the rows and their groups.
  void choose_rows(const Block& block, size_t first, Located& located) {
    size_t count = 0;
    for (size_t at = 0; at < block.count; at += kBatchRows) {
      const Lanes sampled = kTerrainLanes >> (first + at) % kTerrainStride;
      Lanes chosen = 0;
      Ints groups = {};
      for_each_value(block.class_ids + at, near_lanes(block, at), [&](int64_t class_id, Lanes lanes) {
        const int32_t index = class_indices_.find(uint64_t(class_id));
        if (index == IndexMap::kMissing) return;
        const auto [layer, is_wide] = traits_[index];
        chosen |= layer == kTerrain ? lanes & sampled : lanes;
        groups = blend(lanes, 2 * index + is_wide, groups);
        const Lanes numbered = layer == kTerrain ? 0 : lanes & ~lanes_equal(block.instances + at, 0);
        for_each_value(block.instances + at, numbered, [&, is_wide = is_wide](int64_t instance, Lanes own) {
          groups = blend(own, 2 * group_of(index, instance) + is_wide, groups);
        });
      });
      store(located.groups + at, groups);
      SGPC_UNROLLED for (int lane = 0; lane < kBatchRows; ++lane) {
        located.rows[count] = uint16_t(at + lane);
        count += chosen >> lane & 1;
      }
    }
    located.count = count;
  }

 private:
  SGPC_INLINE static Lanes near_lanes(const Block& block, size_t at) {
    return lanes_where([&](int v) {
      Doubles farthest = {};
      for (const auto& axis : block.positions) {
        const Doubles position = reinterpret_cast<const Doubles*>(axis + at)[v];
        farthest = higher(farthest, higher(position, -position));
      }
      return farthest <= kFarthest;
    });
  }

  // Instances past what a key can number count as none.
  int32_t group_of(int32_t class_index, int64_t instance) {
    const size_t group = traits_.size() + instances_.insert(uint64_t(instance) * kFieldSize + class_index);
    if (group >= kFieldSize) return class_index;
    if (group == class_of_group_.size()) class_of_group_.push_back(uint16_t(class_index));
    return int32_t(group);
  }

  const IndexMap class_indices_;
  const std::vector<ClassTraits>& traits_;
  IndexMap instances_;
  std::vector<uint16_t> class_of_group_;
};

// Rows that do not count get keys too, which mean nothing.
void find_keys(const Block& block, Located& located) {
  for (size_t row = 0; row < block.count; ++row) {
    const int32_t group = located.groups[row];
    uint32_t fields[3];
    SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
      const auto position = float(block.positions[a][row]);
      located.positions[row][a] = position;
      fields[a] = uint32_t(int32_t(position * float(1 / kReach) + kFieldSize / 2) >> (group & 1));
    }
    located.positions[row][3] = 0;
    const uint32_t upper = uint32_t(group >> 1) << kKeyFieldBits | fields[0];
    located.keys[row] = uint64_t(upper) << 2 * kKeyFieldBits | (fields[1] << kKeyFieldBits | fields[2]);
  }
}

// A hash table of voxels. Whether a point begins a new voxel cannot be foreseen, so no branch asks.
class VoxelTable {
 public:
  struct Entry {
    Corner low = Corner{} + INFINITY;
    Corner high = Corner{} - INFINITY;
    uint64_t key = 0;
    uint32_t row_count = 0;
  };

  explicit VoxelTable(size_t rows) {
    while (size_t{1} << bits_ < rows / kRowsPerSlot) ++bits_;
    slots_.resize(size_t{1} << bits_);
    entries_.reserve(slots_.size() / kLeastSlotsPerVoxel + kBlockRows);
  }

  void add(const Located& located) {
    make_room(located.count);
    Entry* entries = entries_.data();
    uint32_t* slots = slots_.data();
    const size_t mask = slots_.size() - 1;
    const int shift = 64 - bits_;
    uint32_t next = next_;
    for (size_t i = 0; i < located.count; ++i) {
      const size_t row = located.rows[i];
      const uint64_t key = located.keys[row];
      entries[0].key = key;  // So an empty slot matches.
      size_t slot = hashed(key) >> shift;
      while (entries[slots[slot]].key != key) slot = (slot + 1) & mask;
      const uint32_t is_new = slots[slot] == 0;
      slots[slot] |= next & (0 - is_new);
      Entry& entry = entries[slots[slot]];
      next += is_new;
      const Corner position = *reinterpret_cast<const Corner*>(located.positions[row]);
      entry.key = key;
      entry.low = position < entry.low ? position : entry.low;
      entry.high = position > entry.high ? position : entry.high;
      ++entry.row_count;
    }
    next_ = next;
  }

  const Entry* begin() const { return entries_.data() + 1; }
  const Entry* end() const { return entries_.data() + next_; }

 private:
  void make_room(size_t more) {
    entries_.resize(std::max(entries_.size(), next_ + more));
    if (kLeastSlotsPerVoxel * (next_ + more) <= slots_.size()) return;
    bits_ += 2;
    slots_.assign(size_t{1} << bits_, 0);
    for (uint32_t index = 1; index < next_; ++index) {
      size_t slot = hashed(entries_[index].key) >> (64 - bits_);
      while (slots_[slot]) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = index;
    }
  }

  int bits_ = 11;
  std::vector<uint32_t> slots_;  // Indices of entries, or 0.
  Array<Entry> entries_ = Array<Entry>(1);
  uint32_t next_ = 1;
};

}  // namespace

template <>
std::vector<Voxel> gather_voxels<kTarget>(const Scene& scene, const Classes& classes,
                                          const std::vector<ClassTraits>& traits) {
  if (!scene.labels) return {};
  Groups groups(classes, traits);
  VoxelTable table(scene.count);
  Block block;
  Located located;
  for (size_t first = 0; first < scene.count; first += kBlockRows) {
    load_positions<kTarget>(scene, first, block);
    load_labels<kTarget>(scene, first, true, block);
    groups.choose_rows(block, first, located);
    find_keys(block, located);
    table.add(located);
  }
  std::vector<Voxel> voxels;
  voxels.reserve(size_t(table.end() - table.begin()));
  for (const auto& [low, high, key, row_count] : table) {
    const uint16_t index = groups.class_of(key >> 3 * kKeyFieldBits);
    const uint32_t point_count = row_count * (traits[index].layer == kTerrain ? kTerrainStride : 1);
    const Bounds<float> bounds = {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    voxels.push_back({key, bounds, point_count, index, traits[index].is_wide});
  }
  return voxels;
}

}  // namespace sgpc::graph
