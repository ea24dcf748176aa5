// Integers of up to 64 bits as a plane of amounts, which holds 32.
#pragma once

#include "fields/numbers.hpp"
#include "fields/summary.hpp"

namespace sgpc {

// Returns the plane. Only an encoder has the summary.
Plane code_as_amounts(Stream& stream, Column& numbers, const ColumnSummary& summary, const NumberContext& context);

// From one number a row to a plane with 0 in its holes, and back to a column that has room for them.
Plane scatter_numbers(const Column& numbers, const Raster& raster);
void gather_numbers(const Plane& plane, const Raster& raster, Column& numbers);

}  // namespace sgpc
