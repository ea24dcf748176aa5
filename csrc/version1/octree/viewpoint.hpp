// What both networks of the octree are told about where a cell lies.
#pragma once

#include <cmath>

#include "version1/network.hpp"
#include "version1/octree/cells.hpp"

namespace sgpc::version1 {

constexpr int kViewInputs = 8;

struct Viewpoint {
  bool has_sensor;
  float sensor[3];  // In cell widths from the grid's corner, at most 2^22 in size.
  float metres;     // A cell's width, from 2^-20 to 2^20.

  // The same for cells 2^`levels` times as wide.
  Viewpoint coarser(int levels) const {
    const auto factor = static_cast<float>(1 << levels);
    return {has_sensor, {sensor[0] / factor, sensor[1] / factor, sensor[2] / factor}, metres * factor};
  }
};

// From the sensor to a cell's centre, in cell widths.
struct Sight {
  float x, y, z, flat, range;

  SGPC_INLINE Sight(Key key, const Viewpoint& view)
      : x(float(coordinate(key, 0)) + 0.5f - view.sensor[0]),
        y(float(coordinate(key, 1)) + 0.5f - view.sensor[1]),
        z(float(coordinate(key, 2)) + 0.5f - view.sensor[2]),
        flat(std::sqrt(x * x + y * y + 0.01f)),
        range(std::sqrt(flat * flat + z * z)) {}
};

// About 64 log2(value), for a positive float.
SGPC_INLINE int32_t log_64(float value) {
  int32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return (bits >> 17) - (127 << 6);
}

template <class Inputs>
SGPC_INLINE void set_view(Inputs& inputs, int first, const Sight& sight, const Viewpoint& view) {
  const auto set = [&](int index, float value) { inputs.set(first + index, int32_t(within(value, 4.f) * kOne)); };
  inputs.set(first, within(log_64(view.metres) + 64, 512));
  if (!view.has_sensor) return;
  inputs.set(first + 1, kOne);
  inputs.set(first + 2, log_64(sight.range) - 320);
  set(3, sight.x / sight.flat);
  set(4, sight.y / sight.flat);
  set(5, 4 * sight.z / sight.range);
  set(6, sight.z * view.metres);
  set(7, sight.z / 4);
}

}  // namespace sgpc::version1
