// A survey that was sorted by place is coded in the order in which it was shot, and then put back.
#pragma once

#include <string_view>

#include "cloud/cloud.hpp"
#include "entropy/networks.hpp"
#include "entropy/raster.hpp"
#include "util/stream.hpp"

namespace sgpc {

// The attribute of this name, if it has one number a row. Otherwise null.
const Channel* find_column(const Cloud& cloud, std::string_view name);

// The cloud's rows by flight line, scanner channel and time. Empty if its time hardly ever steps back.
Array<int32_t> find_time_order(const Cloud& cloud);

// About the bits a row that `code_time_order` takes.
double estimate_time_order(const Array<int32_t>& rows);

// Writes `rows`, or reads them. `raster` is that of the sorted cloud.
Array<int32_t> code_time_order(Stream& stream, const Array<int32_t>& rows, const Raster& raster,
                               const Networks& networks);

}  // namespace sgpc
