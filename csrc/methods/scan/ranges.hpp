// A scan's ranges, in whole steps.
#pragma once

#include "entropy/networks.hpp"
#include "methods/scan/image.hpp"

namespace sgpc {

// Each of these writes or reads `steps`, one for each entry of `shots`.

// Whether rings are so short that lanes would cost more than their network saves.
bool has_short_rings(const Tracks& shots);

void code_short_rings(Stream& stream, const Tracks& shots, Array<int32_t>& steps);

// On a raster of all rows, whose `groups` tell which are shots. Returns the plane.
Plane code_range_plane(Stream& stream, Raster& raster, const Tracks& shots, const Array<uint8_t>& groups,
                       Array<int32_t>& steps, const Networks& networks);

// A plane for the first returns of each of the shots' `groups`, and then the later returns.
void code_range_planes(Stream& stream, const Image& image, const Tracks& shots, const Array<uint8_t>& groups,
                       Array<int32_t>& steps, const Networks& networks);

}  // namespace sgpc
