// Integers of up to 64 bits as a plane of amounts, which holds 32.
#pragma once

#include "fields/numbers.hpp"
#include "fields/summary.hpp"

namespace sgpc {

// Returns the plane. Only an encoder has the summary, and its numbers are used up.
Plane code_as_amounts(Stream& stream, Column& numbers, const ColumnSummary& summary, const NumberContext& context);

// From a plane to one number a row. There is room for them.
void gather_numbers(const Plane& plane, const Raster& raster, Column& numbers);

}  // namespace sgpc
