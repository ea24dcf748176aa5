// The `ordered` method: every point in its row and within its bound, and every missed shot bit for bit.
#pragma once

#include "methods/chunk.hpp"

namespace sgpc {

Outcome encode_ordered(const Cloud& cloud, const ChunkOptions& options, Parts& parts);
void decode_ordered(Parts& parts, const ChunkOptions& options, const Cloud& cloud);

}  // namespace sgpc
