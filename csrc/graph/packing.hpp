// Columns of integers in few bits: Exp-Golomb codes, with their lengths and their digits kept apart.
#pragma once

#include <vector>

#include "util/stream.hpp"

namespace sgpc::graph {

using Columns = std::vector<std::vector<int64_t>>;

// Values are at most 2^38 in size. Each column is coded as distances from its least value or from its median.
void pack_columns(Stream& stream, const Columns& columns);

// Takes all that is left in `stream`.
Columns unpack_columns(Stream& stream, const std::vector<size_t>& lengths);

}  // namespace sgpc::graph
