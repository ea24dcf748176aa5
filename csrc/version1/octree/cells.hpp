// Occupied cells of a grid, as sorted keys, and the walk that finds each one's neighbours.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "entropy/integers.hpp"

namespace sgpc::version1 {

// A key is z, y and x in 21 bits each. Coordinates stay under 2^20, so that a step off an edge finds nothing.
using Key = int64_t;
constexpr int kAxisBits = 21;
constexpr int kMostLevels = 20;
constexpr Key kAlongY = Key{1} << kAxisBits;
constexpr Key kAlongZ = kAlongY << kAxisBits;

constexpr Key key_of(int64_t x, int64_t y, int64_t z) { return x + y * kAlongY + z * kAlongZ; }
constexpr int32_t coordinate(Key key, int axis) { return int32_t(key >> (axis * kAxisBits)) & ((1 << kAxisBits) - 1); }

// The distinct keys of some rows. Cell i holds rows[starts[i]] to rows[starts[i + 1] - 1], in their first order.
struct Grouping {
  std::vector<Key> keys;
  std::vector<int32_t> rows, starts;
};

// Groups by the cells that are 2^`levels` times as wide.
Grouping group_cells(const Key* keys, size_t count, int levels);

// For each cell: the two nearest before the previous one, and how it lies to those three. See Context.
void earlier_neighbours(const Key* keys, size_t count, int32_t* up, int32_t* side, uint8_t* context_ids);

// Visits the cells within two steps of each cell in turn. Cells must be asked for in rising order.
class Window {
 public:
  static constexpr int kSlots = 125;

  Window(const Key* keys, size_t count) : keys_(keys, keys + count), runs_(count + kAhead) {
    keys_.resize(count + kAhead, INT64_MAX);
    for (size_t i = count; i-- > 0;) runs_[i] = uint8_t(1 | runs_[i + 1] << steps(keys_[i], keys_[i + 1]));
    for (int row = 0; row < 25 && count > 0; ++row) {
      cursors_[row] = int32_t(std::lower_bound(keys, keys + count, keys[0] + start_of(row)) - keys);
    }
  }

  // Calls visit(slot) for the first `Rows` values of dz and dy. A slot is 25 (dz + 2) + 5 (dy + 2) + dx + 2.
  template <int Rows = 25, class Visit>
  SGPC_INLINE void around(size_t cell, Visit visit) {
    // Gathered without branches first: whether a slot is occupied cannot be foreseen.
    uint64_t occupied[3] = {};
    const Key* keys = keys_.data();
    SGPC_UNROLLED for (int row = 0; row < Rows; ++row) {
      const Key low = keys[cell] + start_of(row);
      int32_t at = cursors_[row];
      at += (keys[at] < low) + (keys[at + 1] < low) + (keys[at + 2] < low) + (keys[at + 3] < low);
      while (keys[at] < low) ++at;
      cursors_[row] = at;
      masks_[row] = runs_[at] << steps(low, keys[at]) & 31;
      occupied[row / 12] |= uint64_t(masks_[row]) << row % 12 * 5;
    }
    for (int word = 0; 12 * word < Rows; ++word) {
      for (uint64_t bits = occupied[word]; bits; bits &= bits - 1) visit(60 * word + lowest_bit(bits));
    }
  }

  SGPC_INLINE bool has(int slot) const { return masks_[slot / 5] >> slot % 5 & 1; }

  // The cell in an occupied slot of the last window.
  SGPC_INLINE int32_t cell_in(int slot) const {
    // The constant lists how many bits each of 16 values has.
    return cursors_[slot / 5] + int32_t(0x4332322132212110 >> 4 * (masks_[slot / 5] & ((1 << slot % 5) - 1)) & 15);
  }

  static SGPC_INLINE int lowest_bit(uint64_t bits) { return bit_length(bits & (0 - bits)) - 1; }

 private:
  static constexpr int kAhead = 4;
  static constexpr Key start_of(int row) { return key_of(-2, row % 5 - 2, row / 5 - 2); }
  static SGPC_INLINE int steps(Key from, Key to) { return int(std::min<uint64_t>(uint64_t(to) - uint64_t(from), 8)); }

  std::vector<Key> keys_;
  std::vector<uint8_t> runs_;  // Bit i: the cell i steps along x from this one is occupied.
  int32_t cursors_[25] = {}, masks_[25] = {};
};

}  // namespace sgpc::version1
