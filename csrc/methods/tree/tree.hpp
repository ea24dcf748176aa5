// Which cells of a lattice are occupied, and how many points each holds.
#pragma once

#include "entropy/networks.hpp"
#include "methods/tree/lattice.hpp"

namespace sgpc {

// Writes a lattice and its cells, or reads them. There are at most `most`.
void code_tree(Stream& stream, Lattice& lattice, Keys& keys, size_t most, const Cloud& cloud, const Networks& networks);

// The same for only the last `levels` levels above `keys`. A decoder's `keys` are the cells that those start from.
void code_last_levels(Stream& stream, Keys& keys, int levels, size_t most, const Viewpoint& view,
                      const Networks& networks);

// Writes how many of `count` points each of `cells` cells holds, from the encoder's `starts`, or reads it. Returns each
// point's cell.
Array<int32_t> code_cell_of_points(Stream& stream, const Array<int32_t>& starts, size_t cells, size_t count);

Points take_points(const Points& points, const Array<int32_t>& rows);

}  // namespace sgpc
