// The order of a scan's rows: the one that its driver meant, and where the rows depart from that.
#pragma once

#include "methods/scan/image.hpp"

namespace sgpc {

// Writes the rows of the sensor's tracks, or if that is null reads those of `read`, which has its firings.
void code_order(Stream& stream, const Image& image, const Sensor* sensor, Tracks& read);

}  // namespace sgpc
