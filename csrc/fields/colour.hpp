// Colour: packed in one 32-bit number, and by a palette where there are few colours.
#pragma once

#include "fields/numbers.hpp"

namespace sgpc {

// PCL packs blue, green, red and alpha from the lowest byte. These are green, red, blue and alpha, in the order of
// coding: green says most about the other two.
std::vector<Channel> unpack_colour(const Channel& packed);

// Writes or reads whether the colours are few enough for a palette, and if so all of them. `channels` are green, red,
// blue and perhaps alpha, of one unsigned type with 8 or 16 bits. An encoder looks for up to `most` colours.
bool code_by_palette(Stream& stream, const std::vector<Channel>& channels, size_t most, const NumberContext& context);

}  // namespace sgpc
