// Where a spinning sensor stands among the cells of a level.
#pragma once

#include <array>

namespace sgpc {

struct Viewpoint {
  bool has_sensor = false;
  std::array<float, 3> sensor{};  // In cell widths from the lattice's corner, at most 2^22 in size.
  float metres = 1;               // A cell's width, from 2^-20 to 2^20.

  // The same for cells 2^`levels` times as wide.
  Viewpoint coarser(int levels) const {
    const auto factor = static_cast<float>(1 << levels);
    return {has_sensor, {sensor[0] / factor, sensor[1] / factor, sensor[2] / factor}, metres * factor};
  }
};

}  // namespace sgpc
