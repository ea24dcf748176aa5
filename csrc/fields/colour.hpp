// Colour that is packed in one 32-bit number, as PCL stores it: blue, green, red and alpha from the lowest byte.
#pragma once

#include "fields/numbers.hpp"

namespace sgpc {

// Its bytes as fields, in the order of coding. Green goes first, since it says most about the other two.
std::vector<Channel> unpack_colour(const Channel& packed);

// Writes or reads whether the colours are few enough for a palette, and if so all of them. Otherwise the bytes follow.
bool code_by_palette(Stream& stream, const Channel& packed, const NumberContext& context);

}  // namespace sgpc
