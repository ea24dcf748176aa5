// Which children each cell has, level by level, under a network.
#pragma once

#include <string_view>

#include "util/target.hpp"
#include "version1/octree/viewpoint.hpp"

namespace sgpc::version1 {

// The cells `levels` levels below `keys`. `view` is for that last level. More than `most` cells are an error.
template <Target>
std::vector<Key> decode_occupancy(std::string_view stream, std::vector<Key> keys, int levels, size_t most,
                                  const Viewpoint& view, const Network& network);

}  // namespace sgpc::version1
