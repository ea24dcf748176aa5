// Between coordinates of any type and the 32-bit integers that paths are made of.
#pragma once

#include <functional>

#include "cloud/bound.hpp"
#include "entropy/networks.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Points in steps, axis by axis. The origin stays where it is, unless the points are too far from it.
using LatticePoints = std::array<Array<int32_t>, 3>;

// Writes the points of `cloud` within `bound`, or reads them into it, around `code_steps`, which writes or reads the
// lattice. An encoder gets the points as they decode, or no rows if they are exact.
OwnedCloud code_on_lattice(Stream& stream, const Cloud& cloud, const Bound& bound, const Networks& networks,
                           const std::function<void(LatticePoints&)>& code_steps);

}  // namespace sgpc
