// A permutation that mostly counts upward, in runs.
#pragma once

#include "util/array.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Writes `places`, which has each number below its size once, or reads them into an array of that size.
void code_jumble(Stream& stream, Array<int32_t>& places);

}  // namespace sgpc
