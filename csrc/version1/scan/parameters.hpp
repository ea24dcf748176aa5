// A spinning sensor's fitted geometry, as a stream holds it.
#pragma once

#include "version1/ordered/layout.hpp"
#include "version1/scan/scan.hpp"

namespace sgpc::version1 {

// The result points into `advances`.
Scan read_parameters(Stream& stream, const Tracks& tracks, Rows& advances);

}  // namespace sgpc::version1
