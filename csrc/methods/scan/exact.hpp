// The last bits of an exact scan.
#pragma once

#include "entropy/networks.hpp"
#include "sensor/arithmetic.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Writes or reads `arithmetic` but for its units, which both sides have, and then how far each float32 lies from
// where that puts it. `original` is null in a decoder. Both get the shots' rows of `points`.
void code_by_arithmetic(Stream& stream, Arithmetic& arithmetic, const Tracks& shots, const Points* original,
                        Points& points);

// For any other scan: what these rows of `points` miss of the cloud's. They come out exact.
void code_what_is_missed(Stream& stream, const Cloud& cloud, const Array<int32_t>& rows, Points& points,
                         const Networks& networks);

}  // namespace sgpc
