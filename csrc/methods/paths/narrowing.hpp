// Fits three columns of 64-bit integers into a lattice.
#pragma once

#include "fields/column.hpp"
#include "methods/paths/lattice.hpp"

namespace sgpc {

// Writes or reads the columns around `code_steps`. It keeps apart the low bits that no path could predict, and the high
// bits of numbers that are far from the others.
void code_narrowed(Stream& stream, const std::array<Column*, 3>& columns, size_t count,
                   const std::function<void(LatticePoints&)>& code_steps);

}  // namespace sgpc
