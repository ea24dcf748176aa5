// A survey's fields that follow its mirror: the scan angle, which rises or falls steadily with time, and the flags that
// change where a scan line ends.
#pragma once

#include "fields/column.hpp"

namespace sgpc {

// `ticks` are those of `ClockReadings`, one for each value. There are two values at least.
void code_sweep(Stream& stream, Column& values, const int32_t* ticks);

// Whether that is better than a plain column, on a stretch of the rows.
bool follows_sweep(const Column& values, const int32_t* ticks);

}  // namespace sgpc
