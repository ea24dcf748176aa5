// A spinning sensor as the encoder finds it in a cloud's rows.
#pragma once

#include <optional>

#include "cloud/cloud.hpp"

namespace sgpc {

struct Sensor {
  Array<int32_t> rings, firings;  // Of each row, missed shots included. No two rows have both alike.
  Array<int32_t> strays;          // The valid rows that the sensor cannot have shot, in rising order.
  double usual_range = 0;         // In the cloud's unit.
};

// Nothing unless the rows are the shots of lasers that sweep cones. `points` and `valid` are the cloud's.
std::optional<Sensor> find_sensor(const Cloud& cloud, const Points& points, const Array<uint8_t>& valid, bool is_fast);

}  // namespace sgpc
