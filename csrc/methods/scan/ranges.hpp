// A scan's ranges, in whole steps.
#pragma once

#include "entropy/networks.hpp"
#include "methods/scan/image.hpp"

namespace sgpc {

constexpr int32_t kLongestRange = (1 << 21) - 1;  // Steps. A float32 still resolves a quarter of one there.

// Noise makes a range flicker between steps, so its neighbours on the ring tell where in its step it lies.
struct Smoothing {
  float pull = 0;   // How strongly a range is drawn toward them.
  float slack = 0;  // And how far at most, in steps.

  // In tolerances. Slack makes steps finer than the tolerance alone would need.
  float step() const;
};

// Writes the smoothing that `ranges` repay, which are in tolerances and may be empty, or reads it.
Smoothing code_smoothing(Stream& stream, const Array<float>& ranges);

// One ring's ranges in steps, smoothed.
template <Target>
void smooth_ranges(const Smoothing& smoothing, const int32_t* steps, size_t count, float* ranges);

// Writes or reads `steps`, one for each entry of `shots`, group by group. `whole` is null, or the raster of exactly
// these shots. Returns the plane of the last group's first returns.
Plane code_ranges(Stream& stream, const Image& image, const Tracks& shots, const Array<uint8_t>& groups,
                  const Raster* whole, Array<int32_t>& steps, const Networks& networks);

}  // namespace sgpc
