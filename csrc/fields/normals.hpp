// Vectors of length 1, such as normals. Two components give the size of the third but for its last bits.
#pragma once

#include "fields/numbers.hpp"

namespace sgpc {

// Writes or reads whether three channels, all float32 or all float64, are such vectors, and if so all of them, exactly.
// An encoder looks only if `may_look`.
bool code_as_normals(Stream& stream, const std::vector<Channel>& channels, bool may_look, const NumberContext& context);

}  // namespace sgpc
