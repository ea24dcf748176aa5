// Which children each cell has, level by level, under a network.
#pragma once

#include <vector>

#include "entropy/networks.hpp"
#include "methods/tree/keys.hpp"
#include "methods/tree/viewpoint.hpp"
#include "util/stream.hpp"
#include "util/target.hpp"

namespace sgpc {

// Writes the occupancy of some `levels`, from that of the cells `start` down, or reads them. The last levels may not be
// worth a network: on both sides, those are dropped from `levels`. `view` is of the cells that all of them end in. An
// encoder has `most` such cells, and a decoder accepts no more.
template <Target>
void code_occupancy(Stream& stream, std::vector<Occupancy>& levels, const Keys& start, size_t most,
                    const Viewpoint& view, const Networks& networks);

}  // namespace sgpc
