// A chunk's points in coding order, group by group: missed shots, strays, and the rows of each tolerance.
#pragma once

#include "version1/attributes.hpp"
#include "version1/ordered/group.hpp"

namespace sgpc::version1 {

// Also tells the chain what the points say about the other fields.
Coordinates read_geometry(Stream& stream, const Layout& layout, const OrderedNetworks& networks, FieldChain& chain);

}  // namespace sgpc::version1
