// What both networks of a tree are told about each cell: its window, and how a sensor sees it. For *.lanes.cpp files.
#pragma once

#include "entropy/lane_network.hpp"
#include "methods/tree/level.hpp"
#include "methods/tree/viewpoint.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kWindowInputs = 128;
constexpr int kSightInputs = 12;
constexpr int kCellInputs = kWindowInputs + kSightInputs;
constexpr int kTrue = 32;  // An input that says yes. One that says no is 0.

// One number for each lane of a block.
struct alignas(64) LaneValues {
  int32_t values[kBlockLanes] = {};

  SGPC_INLINE int32_t& operator[](int lane) { return values[lane]; }
  SGPC_INLINE Ints vector(int lane) const { return load(values + lane); }
  SGPC_INLINE void set(int lane, Ints vector) { store(values + lane, vector); }
};

// Makes an input of each of 32 bits. Input `first` + 4 i + j is bit i of byte j.
SGPC_INLINE void set_bit_inputs(LaneNetwork& network, int lane, Ints bits, int first) {
  SGPC_UNROLLED for (int bit = 0; bit < 8; ++bit) {
    network.quad(first + 4 * bit)[lane / kWidth] = (bits >> bit & 0x01010101) * kTrue | 0x40404040;
  }
}

// From the sensor to the cells' centres, in cell widths.
struct Sight {
  Floats x, y, z, flat, range;
};

// The cells that the lanes of a block are at.
class LaneCells {
 public:
  SGPC_INLINE void put(int lane, const Cell& cell) {
    SGPC_UNROLLED for (int word = 0; word < 4; ++word) {
      window_[word][lane] = int32_t(cell.window[word / 2] >> word % 2 * 32);
    }
    SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) coordinates_[axis][lane] = cell.coordinates[axis];
  }

  SGPC_INLINE Ints coordinates(int lane, int axis) const { return coordinates_[axis].vector(lane); }

  // Sets the first kCellInputs inputs of the vector that begins at `lane`. Without a sensor, the sight is all zeros.
  SGPC_INLINE Sight set_inputs(LaneNetwork& network, int lane, const Viewpoint& view) const {
    SGPC_UNROLLED for (int word = 0; word < 4; ++word) {
      set_bit_inputs(network, lane, window_[word].vector(lane), 32 * word);
    }
    Sight sight{};
    if (!view.has_sensor) {
      const Ints nothing[kSightInputs] = {};
      network.set_inputs(lane, nothing, kWindowInputs);
      return sight;
    }
    sight.x = to_floats(coordinates(lane, 0)) + 0.5f - view.sensor[0];
    sight.y = to_floats(coordinates(lane, 1)) + 0.5f - view.sensor[1];
    sight.z = to_floats(coordinates(lane, 2)) + 0.5f - view.sensor[2];
    sight.flat = sqrt(sight.x * sight.x + sight.y * sight.y + 0.01f);
    sight.range = sqrt(sight.flat * sight.flat + sight.z * sight.z);

    const Floats cosine = sight.x / sight.flat;
    const Floats sine = sight.y / sight.flat;
    const Floats elevation = sight.z / sight.range;
    const Ints has_sensor = ints(kTrue);
    const Ints log_width = (to_log(floats(view.metres)) >> (kLogBits - 3)) + 8;
    const Ints log_range = (to_log(sight.range) >> (kLogBits - 4)) - 88;
    const Ints height_in_metres = companded<16>(sight.z * view.metres);
    const Ints height_in_cells = companded<16>(sight.z * 0.25f);
    // On level ground, rings lie farther apart as this grows.
    const Ints log_ring_gap = (to_log(sight.range * sight.range / (abs(sight.z) + 0.5f)) >> (kLogBits - 3)) - 64;
    const Ints inputs[kSightInputs] = {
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
    return sight;
  }

 private:
  LaneValues window_[4];
  LaneValues coordinates_[3];
};

}  // namespace SGPC_LANES
}  // namespace sgpc
