// What both networks of a tree are told about each cell: its window, and how a sensor sees it. For *.lanes.cpp files.
#pragma once

#include "entropy/lane_network.hpp"
#include "methods/tree/level.hpp"
#include "methods/tree/viewpoint.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kWindowInputs = 128;
constexpr int kSensorInputs = 12;
constexpr int kCellInputs = kWindowInputs + kSensorInputs;
constexpr int kTrue = 32;  // An input that says yes. One that says no is 0.

// One number for each lane of a block.
struct alignas(64) LaneValues {
  int32_t values[kBlockLanes] = {};

  SGPC_INLINE int32_t& operator[](int lane) { return values[lane]; }
  SGPC_INLINE Ints vector(int lane) const { return load(values + lane); }
  SGPC_INLINE void set(int lane, Ints vector) { store(values + lane, vector); }
};

// Makes an input of each byte's first `kBits` bits. Input `first` + 4 i + j is bit i of byte j.
template <int kBits>
SGPC_INLINE void set_bit_inputs(LaneNetwork& network, int lane, Uints bytes, int first) {
  SGPC_UNROLLED for (int bit = 0; bit < kBits; ++bit) {
    network.quad(first + 4 * bit)[lane / kWidth] = Ints((bytes >> bit & 0x01010101) * kTrue | 0x40404040);
  }
}

// The cells that the lanes of a block are at.
class LaneCells {
 public:
  SGPC_INLINE void put(int lane, const Level& level, size_t cell) {
    const Parent& parent = level.parent_of(cell);
    children_[lane] = level.child_number(cell);
    SGPC_UNROLLED for (int word = 0; word < 9; ++word) rows_[word][lane] = int32_t(parent.rows[word]);
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) parent_coordinates_[axis][lane] = parent.coordinates[axis];
  }

  SGPC_INLINE Ints coordinates(int lane, int axis) const {
    return 2 * parent_coordinates_[axis].vector(lane) + (children_.vector(lane) >> axis & 1);
  }

  // Sets the first kCellInputs inputs of the vector that begins at `lane`.
  SGPC_INLINE void set_inputs(LaneNetwork& network, int lane, const Viewpoint& view) const {
    set_window_inputs(network, lane);
    if (view.has_sensor) return set_sensor_inputs(network, lane, view);
    const Ints nothing[kSensorInputs] = {};
    network.set_inputs(lane, nothing, kWindowInputs);
  }

 private:
  SGPC_INLINE void set_sensor_inputs(LaneNetwork& network, int lane, const Viewpoint& view) const {
    // From the sensor to the cells' centres, in cell widths.
    const Floats x = to_floats(coordinates(lane, 0)) + 0.5f - view.sensor[0];
    const Floats y = to_floats(coordinates(lane, 1)) + 0.5f - view.sensor[1];
    const Floats z = to_floats(coordinates(lane, 2)) + 0.5f - view.sensor[2];
    const Floats ground_range = sqrt(x * x + y * y + 0.01f);
    const Floats range = sqrt(ground_range * ground_range + z * z);

    const Floats cosine = x / ground_range;
    const Floats sine = y / ground_range;
    const Floats elevation = z / range;
    const Ints has_sensor = ints(kTrue);
    const Ints log_width = (to_log(floats(view.metres)) >> (kLogBits - 3)) + 8;
    const Ints log_range = (to_log(range) >> (kLogBits - 4)) - 88;
    const Ints height_in_metres = companded<16>(z * view.metres);
    const Ints height_in_cells = companded<16>(z * 0.25f);
    // On level ground, rings lie farther apart as this grows.
    const Ints log_ring_gap = (to_log(range * range / (abs(z) + 0.5f)) >> (kLogBits - 3)) - 64;
    const Ints inputs[kSensorInputs] = {
        has_sensor,
        log_width,
        log_range,
        height_in_metres,
        height_in_cells,
        log_ring_gap,
        rounded(elevation * 128.f),
        rounded(cosine * 48.f),
        rounded(sine * 48.f),
        rounded(cosine * sine * 96.f),  // Twice the angle: a ring's direction, whichever side it is on.
        rounded((cosine * cosine - sine * sine) * 48.f),
        rounded(abs(cosine * sine) * 96.f) - 24,
    };
    network.set_inputs(lane, inputs, kWindowInputs);
  }

  // The 5 by 5 by 5 cells around each cell, and which child it is.
  SGPC_INLINE void set_window_inputs(LaneNetwork& network, int lane) const {
    // Along each axis, an upper child's window starts one cell into its parent's rows.
    const Ints child = children_.vector(lane);
    Uints words[3][3];
    SGPC_UNROLLED for (int word = 0; word < 9; ++word) {
      const auto rows = Uints(rows_[word].vector(lane));
      words[word / 3][word % 3] = (child & 1) != 0 ? rows >> 1 : rows;
    }
    SGPC_UNROLLED for (int word = 0; word < 9; ++word) {
      Uints& rows = words[word / 3][word % 3];
      const Uints next = word % 3 < 2 ? words[word / 3][word % 3 + 1] : Uints{};
      rows = (child & 2) != 0 ? (rows >> 8 & 0x00FF00FF) | (next << 8 & 0xFF00FF00) : rows;
    }
    SGPC_UNROLLED for (int word = 0; word < 9; ++word) {
      Uints& rows = words[word / 3][word % 3];
      const Uints next = word / 3 < 2 ? words[word / 3 + 1][word % 3] : Uints{};
      rows = (child & 4) != 0 ? rows >> 16 | next << 16 : rows;
    }

    const Uints last_along_y = (words[0][2] & 0x00FF00FF) | (words[1][2] << 8 & 0xFF00FF00);
    const Uints last_along_z = (words[2][0] & 0xFFFF) | words[2][1] << 16;
    const Uints fours[] = {words[0][0], words[0][1], words[1][0], words[1][1], last_along_y, last_along_z};
    SGPC_UNROLLED for (int i = 0; i < 6; ++i) set_bit_inputs<5>(network, lane, fours[i], 20 * i);
    // The last row and the child's number, two bits a byte.
    const Uints rest = (words[2][2] & 31) | Uints(child) << 5;
    set_bit_inputs<2>(network, lane, (rest & 3) | (rest & 12) << 6 | (rest & 48) << 12 | (rest & 192) << 18, 120);
  }

  LaneValues rows_[9];
  LaneValues parent_coordinates_[3];
  LaneValues children_;
};

}  // namespace SGPC_LANES
}  // namespace sgpc
