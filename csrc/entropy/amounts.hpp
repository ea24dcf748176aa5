// A plane of amounts, such as ranges, intensities or heights, under a network that runs in all lanes at once.
#pragma once

#include "entropy/networks.hpp"
#include "entropy/raster.hpp"
#include "util/stream.hpp"

namespace sgpc {

// What both sides know before they code a plane. Every plane here may be null.
struct AmountContext {
  // Planes that change along with this one, the more useful first. Their holes must be filled: see `fill_holes`.
  const Plane* guides[2] = {};
  const Plane* context_ids = nullptr;  // 0 to 15: cells of one id behave alike. Each bit is an input of the network.
  bool is_centred = false;  // The values and the guides are errors around zero, so no neighbour is taken off.
  bool is_range = false;    // The values are a sensor's ranges, on a raster of rings. They have their own network.
};

// Writes `values`, or reads them into a plane of the raster's size. Any 32-bit values come back, but those within about
// 2^20 of their neighbours cost least. On both sides the holes come out filled.
void code_amounts(Stream& stream, Plane& values, const Raster& raster, const AmountContext& context,
                  const Networks& networks);

// About how many bits a value `code_amounts` would take, from a few steps of the raster.
double estimate_amounts(const Plane& values, const Raster& raster, const AmountContext& context,
                        const Networks& networks);

// Gives each hole, in the margins too, the last value before it in its lane, or else the first after it.
void fill_holes(Plane& values, const Raster& raster);

}  // namespace sgpc
