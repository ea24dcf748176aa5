// Which children each cell has, level by level, under a network.
#pragma once

#include <string>
#include <string_view>

#include "version1/octree/viewpoint.hpp"

namespace sgpc::version1 {

// Codes the `levels` levels that end in `keys`. The decoder is given the cells above them.
std::string encode_levels(const Key* keys, size_t count, int levels, const Viewpoint& view, const Network& network);

// `view` is for the last level, as in the encoder. More than `most` cells are an error.
std::vector<Key> decode_levels(std::string_view stream, std::vector<Key> keys, int levels, size_t most,
                               const Viewpoint& view, const Network& network);

}  // namespace sgpc::version1
