// Points as three fields, for rows that no spinning sensor explains.
#pragma once

#include "version1/fields.hpp"

namespace sgpc::version1 {

// What a survey's returns and times, which come before its points, say about each row. Either may be empty.
struct Timing {
  ContextIds context_ids;
  Numbers pulses;
};

struct Cartesian {
  Coordinates points;
  Coordinates coded;  // Each axis as its model saw it, or empty.
};

Cartesian read_cartesian(Stream& stream, size_t count, const Cloud& cloud, const ColumnNetworks* networks = nullptr,
                         const Timing& timing = {});

// Exact points, from their differences to `estimates`.
Coordinates read_differences(Stream& stream, Points estimates, const Cloud& cloud, const ColumnNetworks* networks);

}  // namespace sgpc::version1
