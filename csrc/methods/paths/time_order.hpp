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

// The cloud's rows by scanner channel and time. Empty if its own order is about as good.
Array<int32_t> find_time_order(const Cloud& cloud, const Points& points);

// Writes `rows`, or reads them. `raster` is that of the sorted cloud.
Array<int32_t> code_time_order(Stream& stream, const Array<int32_t>& rows, const Raster& raster,
                               const Networks& networks);

}  // namespace sgpc
