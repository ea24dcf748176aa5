// Rows that share a bound, as a scan or as three fields.
#pragma once

#include "version1/ordered/cartesian.hpp"
#include "version1/ordered/layout.hpp"

namespace sgpc::version1 {

// Both are null for a file with no model.
struct OrderedNetworks {
  const Network* ranges = nullptr;
  const ColumnNetworks* columns = nullptr;
};

// What follows the points is for later fields. A scan has the last three, if there are fields.
struct Group : Cartesian {
  Numbers ranges;
  Rows up;
  ContextIds context_ids;

  const Numbers& surface() const { return ranges.empty() ? coded[2] : ranges; }
};

// Rows that are not in the order of their tracks have no `tracks.starts`.
Group read_group(Stream& stream, const Cloud& cloud, const Tracks& tracks, const Timing& timing = {},
                 const OrderedNetworks& networks = {});

}  // namespace sgpc::version1
