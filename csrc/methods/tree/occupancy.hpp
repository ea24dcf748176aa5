// Which children each cell has, level by level, under a network.
#pragma once

#include <vector>

#include "entropy/networks.hpp"
#include "methods/tree/keys.hpp"
#include "methods/tree/viewpoint.hpp"
#include "util/stream.hpp"
#include "util/target.hpp"

namespace sgpc {

// Writes the occupancy of some `levels`, from that of the cells `start` down, or reads that many. They end in `most`
// cells, or to a decoder at most that many, which `view` is of. It drops the last levels if they are not worth coding
// so.
template <Target>
void code_occupancy(Stream& stream, std::vector<Occupancy>& levels, const Keys& start, size_t most,
                    const Viewpoint& view, const Networks& networks);

}  // namespace sgpc
