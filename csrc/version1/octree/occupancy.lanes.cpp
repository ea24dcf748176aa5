#include "version1/octree/occupancy.hpp"

#include <bitset>
#include <memory>

#include "entropy/logistic.hpp"
#include "version1/layers.hpp"

namespace sgpc::version1 {
namespace {

// The window, the children of the adjacent cells that come earlier, the view, and how the tree is growing.
constexpr int kEarlier = 13;
constexpr int kChildInputs = Window::kSlots + 3;
constexpr int kFirstView = kChildInputs + kEarlier * 8;
constexpr int kFirstGrowth = kFirstView + kViewInputs;
constexpr int kInputs = 256;
constexpr int kHidden = 128;
constexpr int kOutputs = 256;  // A logit for each child after each outcome of those before it: a heap, from 1.

// Bit 4 dz + 2 dy + dx of a cell's occupancy says that it has that child.
// The children in rising order: each layer of parents twice, and in it each row twice.
std::vector<Key> children_of(const std::vector<Key>& keys, const std::vector<uint8_t>& occupancy) {
  std::vector<Key> children;
  const auto end_of = [&](size_t begin, int shift) {
    size_t end = begin;
    while (end < keys.size() && keys[end] >> shift == keys[begin] >> shift) ++end;
    return end;
  };
  for (size_t layer = 0, layer_end; layer < keys.size(); layer = layer_end) {
    layer_end = end_of(layer, 2 * kAxisBits);
    for (int z = 0; z < 2; ++z) {
      for (size_t row = layer, row_end; row < layer_end; row = row_end) {
        row_end = end_of(row, kAxisBits);
        for (int y = 0; y < 2; ++y) {
          for (size_t i = row; i < row_end; ++i) {
            for (int x = 0; x < 2; ++x) {
              if (occupancy[i] >> (4 * z + 2 * y + x) & 1) children.push_back(2 * keys[i] + key_of(x, y, z));
            }
          }
        }
      }
    }
  }
  return children;
}

class LevelCoder {
 public:
  explicit LevelCoder(const Network& network) : network_(network) {
    network.expect_shape({kInputs, kHidden, kHidden, kHidden, kOutputs});
  }

  std::vector<uint8_t> read(Decoder& coder, const std::vector<Key>& keys, const Viewpoint& view) {
    std::vector<uint8_t> occupancy(keys.size());
    Window window(keys.data(), keys.size());
    for (size_t cell = 0; cell < keys.size(); ++cell) {
      inputs_.clear();
      window.around(cell, [&](int slot) { inputs_.set(slot, kOne); });
      uint64_t children[2] = {};
      SGPC_UNROLLED for (int i = 0; i < kEarlier; ++i) {
        const int slot = 25 * (i / 9 + 1) + 5 * (i / 3 % 3 + 1) + i % 3 + 1;
        children[i / 8] |= uint64_t{occupancy[window.has(slot) ? window.cell_in(slot) : cell]} * window.has(slot)
                           << i % 8 * 8;
      }
      for (int word = 0; word < 2; ++word) {
        for (uint64_t bits = children[word]; bits; bits &= bits - 1) {
          inputs_.set(kChildInputs + 64 * word + Window::lowest_bit(bits), kOne);
        }
      }
      const Sight sight(keys[cell], view);
      set_view(inputs_, kFirstView, sight, view);
      inputs_.set(kFirstGrowth, (quick_growth_ >> 9) - kOne);
      inputs_.set(kFirstGrowth + 1, (slow_growth_ >> 9) - kOne);
      alignas(64) int16_t first[kHidden], second[kHidden];
      apply_rectified<kInputs, kHidden>(network_.layers[0], inputs_, first);
      apply_rectified<kHidden, kHidden>(network_.layers[1], first, second);
      apply_rectified<kHidden, kHidden>(network_.layers[2], second, first);
      occupancy[cell] = read_children(coder, first, sight, view.has_sensor);

      const auto growth = static_cast<int32_t>(std::bitset<8>(occupancy[cell]).count()) << 16;
      quick_growth_ += (growth - quick_growth_) >> 4;
      slow_growth_ += (growth - slow_growth_) >> 8;
    }
    return occupancy;
  }

 private:
  static constexpr int kSlopes = 1024;
  static constexpr int kSizes = 4;

  SGPC_INLINE uint8_t read_children(Decoder& coder, const int16_t* hidden, const Sight& sight, bool has_sensor) {
    // A spinning sensor sees only some elevations. Biases learn which, for cells small enough to tell them apart.
    const float inverse = 1 / sight.flat;
    const float slope = sight.z * inverse;
    const float lean = -0.25f * slope * inverse * inverse;
    const int size = has_sensor ? std::min((log_64(sight.range) - 4 * 64 - 32) >> 6, kSizes - 1) : -1;
    int node = 1;
    int occupancy = 0;
    for (int child = 0; child < 8; ++child) {
      if (child == 7 && occupancy == 0) return 128;
      const float own = slope + (child & 4 ? 0.25f : -0.25f) * inverse +
                        lean * ((child & 1 ? sight.x : -sight.x) + (child & 2 ? sight.y : -sight.y));
      const int bin = size < 0 ? 0 : int32_t((within(own, 0.99f) + 1) * float(kSlopes / 2 >> (kSizes - 1 - size)));
      int32_t unused = 0;
      const int32_t prior = apply_one<kHidden>(network_.layers[3], node, hidden) >> (kSumBits - kLogitBits);
      const bool bit = code_mixed_bit<kRate>(coder, false, prior, size < 0 ? unused : by_slope_[size][bin]);
      node = 2 * node + bit;
      occupancy |= bit << child;
    }
    return static_cast<uint8_t>(occupancy);
  }

  static constexpr int kRate = 8;
  const Network& network_;
  SparseInputs<kInputs> inputs_;
  int32_t quick_growth_ = 3 << 16, slow_growth_ = 3 << 16;  // Running means of the children a cell has.
  int32_t by_slope_[kSizes][kSlopes] = {};
};

}  // namespace

template <>
std::vector<Key> decode_occupancy<kTarget>(std::string_view stream, std::vector<Key> keys, int levels, size_t most,
                                           const Viewpoint& view, const Network& network) {
  Decoder coder(stream);
  const auto model = std::make_unique<LevelCoder>(network);
  for (int level = levels; level > 0; --level) {
    keys = children_of(keys, model->read(coder, keys, view.coarser(level)));
    expect(keys.size() <= most, "its tree has more cells than it has points");
  }
  return keys;
}

}  // namespace sgpc::version1
