// A sensor's geometry as whole numbers.
#pragma once

#include "sensor/sensor.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Writes the sensor's calibration as finely as `tolerance` calls for, or reads one if `sensor` is null. Both get it
// back as it decodes, with lengths in units of the tolerance.
Calibration code_calibration(Stream& stream, const Sensor* sensor, double tolerance, int rings, int firings);

}  // namespace sgpc
