#include "graph/regions.hpp"

#include <numeric>

namespace sgpc::graph {
namespace {

constexpr uint64_t kAlongY = uint64_t{1} << kKeyFieldBits;
constexpr uint64_t kAlongX = kAlongY << kKeyFieldBits;
// How far back in keys the four columns are that touch a voxel's own and come before it.
constexpr uint64_t kEarlierColumns[] = {kAlongY, kAlongX - kAlongY, kAlongX, kAlongX + kAlongY};
constexpr size_t kLookAhead = 4;  // Keys.
constexpr size_t kMostNeighbours = 13;
constexpr uint32_t kVoxelsPerRound = 128;

bool within_reach(const Bounds<float>& a, const Bounds<float>& b) {
  float squared = 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    const float gap = std::max(a.low[axis] - b.high[axis], b.low[axis] - a.high[axis]);
    squared += (gap + std::abs(gap)) * gap / 2;  // 0 where they overlap, without a branch.
  }
  return squared <= kReach * kReach;
}

// Disjoint sets of voxels. A parent comes before its children.
class Forest {
 public:
  explicit Forest(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  void join(uint32_t a, uint32_t b) {
    const uint32_t first = root(a);
    const uint32_t second = root(b);
    const uint32_t common = std::min(first, second);
    parents_[std::max(first, second)] = common;
    parents_[a] = common;
    parents_[b] = common;
  }

  // Each voxel's set, numbered by their first voxels.
  std::vector<uint32_t> numbered() && {
    uint32_t count = 0;
    for (uint32_t i = 0; i < parents_.size(); ++i) parents_[i] = parents_[i] == i ? count++ : parents_[parents_[i]];
    return std::move(parents_);
  }

 private:
  uint32_t root(uint32_t index) {
    index = parents_[parents_[index]];
    while (parents_[index] != index) {
      parents_[index] = parents_[parents_[index]];
      index = parents_[index];
    }
    return index;
  }

  std::vector<uint32_t> parents_;
};

struct Pair {
  uint32_t later, earlier;
};

// Lists the voxels that touch. Which do cannot be foreseen, so it writes every candidate and counts those that do.
class Neighbours {
 public:
  explicit Neighbours(const std::vector<Voxel>& voxels) : keys_(voxels.size() + kLookAhead, UINT64_MAX) {
    for (size_t i = 0; i < voxels.size(); ++i) keys_[i] = voxels[i].key;
  }

  // Returns the end of the pairs. Voxels must be asked for in rising order, since cursors only advance.
  Pair* list(uint32_t voxel, Pair* pairs) {
    const uint64_t* keys = keys_.data();
    *pairs = {voxel, voxel - 1};
    pairs += voxel > 0 && keys[voxel - 1] + 1 == keys[voxel];
    for (size_t column = 0; column < std::size(kEarlierColumns); ++column) {
      const uint64_t lowest = keys[voxel] - kEarlierColumns[column] - 1;
      uint32_t at = cursors_[column];
      at += (keys[at] < lowest) + (keys[at + 1] < lowest) + (keys[at + 2] < lowest) + (keys[at + 3] < lowest);
      while (keys[at] < lowest) ++at;
      cursors_[column] = at;
      for (uint32_t other = at; other < at + 3; ++other) {
        *pairs = {voxel, other};
        pairs += keys[other] <= lowest + 2;
      }
    }
    return pairs;
  }

 private:
  std::vector<uint64_t> keys_;
  uint32_t cursors_[std::size(kEarlierColumns)] = {};
};

std::vector<uint32_t> number_regions(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers) {
  Forest forest(voxels.size());
  Neighbours neighbours(voxels);
  std::vector<Pair> pairs(kVoxelsPerRound * kMostNeighbours + 1);
  for (uint32_t i = 0; i < voxels.size();) {
    Pair* listed = pairs.data();
    for (const auto end = std::min<size_t>(i + kVoxelsPerRound, voxels.size()); i < end; ++i) {
      const Voxel& voxel = voxels[i];
      if (voxel.group() < layers.size() && layers[voxel.class_index] != kTerrain) {
        listed = neighbours.list(i, listed);
      } else if (i > 0 && voxels[i - 1].group() == voxel.group()) {
        forest.join(i, i - 1);
      }
    }
    Pair* near = pairs.data();
    for (const Pair* pair = pairs.data(); pair < listed; ++pair) {
      *near = *pair;
      near += within_reach(voxels[pair->later].bounds, voxels[pair->earlier].bounds);
    }
    for (const Pair* pair = pairs.data(); pair < near; ++pair) forest.join(pair->later, pair->earlier);
  }
  return std::move(forest).numbered();
}

}  // namespace

// One counting sort for each field of the key.
std::vector<Voxel> sorted_by_key(const std::vector<Voxel>& voxels) {
  if (voxels.empty()) return {};
  std::vector<uint16_t> fields(voxels.size());
  std::vector<uint32_t> order(voxels.size());
  std::vector<uint32_t> next(voxels.size());
  std::iota(order.begin(), order.end(), 0);
  for (int shift = 0; shift < 64; shift += kKeyFieldBits) {
    uint16_t least = UINT16_MAX;
    uint16_t most = 0;
    for (size_t i = 0; i < voxels.size(); ++i) fields[i] = uint16_t(voxels[i].key >> shift);
    for (const uint16_t field : fields) {
      least = std::min(least, field);
      most = std::max(most, field);
    }
    std::vector<uint32_t> starts(size_t(most - least) + 2);
    for (const uint16_t field : fields) ++starts[field - least + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const uint32_t index : order) next[starts[fields[index] - least]++] = index;
    order.swap(next);
  }
  std::vector<Voxel> sorted;
  sorted.reserve(order.size());
  for (const uint32_t index : order) sorted.push_back(voxels[index]);
  return sorted;
}

std::vector<Region> grow_regions(const std::vector<Voxel>& voxels, const std::vector<int64_t>& layers,
                                 const std::array<size_t, kAgents + 1>& least_points) {
  struct Found {
    uint32_t voxel_count = 0;
    uint32_t point_count = 0;
    int32_t region = -1;
  };
  const std::vector<uint32_t> numbers = number_regions(voxels, layers);
  std::vector<Found> found(numbers.empty() ? 0 : *std::max_element(numbers.begin(), numbers.end()) + 1);
  for (size_t i = 0; i < voxels.size(); ++i) {
    ++found[numbers[i]].voxel_count;
    found[numbers[i]].point_count += voxels[i].point_count;
  }
  std::vector<Region> regions;
  for (size_t i = 0; i < voxels.size(); ++i) {
    Found& own = found[numbers[i]];
    if (own.point_count < least_points[size_t(layers[voxels[i].class_index])]) continue;
    if (own.region < 0) {
      own.region = int32_t(regions.size());
      regions.emplace_back().voxels.reserve(own.voxel_count);
    }
    regions[own.region].add(voxels[i]);
  }
  return regions;
}

}  // namespace sgpc::graph
