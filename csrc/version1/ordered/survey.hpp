// Rows without tracks, such as an airborne survey's. Returns and time go first, since they say where a point lies; its
// place then finds neighbours for the other fields.
#pragma once

#include "version1/attributes.hpp"
#include "version1/ordered/cartesian.hpp"

namespace sgpc::version1 {

// Reads the attributes that come before the points, and sets the chain's context ids.
Timing read_timing(FieldChain& chain);

// Gives the chain near rows on earlier scan lines. `coded` is x, y and z as their models saw them.
void read_neighbours(Stream& stream, const Coordinates& coded, FieldChain& chain);

}  // namespace sgpc::version1
