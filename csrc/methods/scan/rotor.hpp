// The rotor's azimuth at each firing: an even step, and now and then a change by whole units.
#pragma once

#include "sensor/sensor.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Writes the sensor's rotor, or reads one if that is null. `stretch` turns the sensor's lengths into tolerances, and
// `far_range` is in those. Both sides get the azimuths as they decode.
std::vector<int64_t> code_rotor(Stream& stream, const Sensor* sensor, double stretch, double far_range, int firings);

}  // namespace sgpc
