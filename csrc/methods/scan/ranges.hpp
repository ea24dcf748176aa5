// A scan's ranges, in whole steps.
#pragma once

#include "entropy/networks.hpp"
#include "methods/scan/image.hpp"

namespace sgpc {

// Writes or reads `steps`, one for each entry of `shots`, group by group. `whole` is null, or the raster of exactly
// these shots. Returns the plane of the last group's first returns.
Plane code_ranges(Stream& stream, const Image& image, const Tracks& shots, const Array<uint8_t>& groups,
                  const Raster* whole, Array<int32_t>& steps, const Networks& networks);

}  // namespace sgpc
