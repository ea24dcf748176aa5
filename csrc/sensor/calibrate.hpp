// From each row's laser to the whole sensor.
#pragma once

#include "sensor/sensor.hpp"
#include "sensor/view.hpp"

namespace sgpc {

// Nothing if these lasers do not sweep cones at even steps. `mount` need only be close.
std::optional<Sensor> calibrate(const View& view, const Mount& mount, Lasers lasers, Effort effort);

}  // namespace sgpc
