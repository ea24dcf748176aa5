// The place that beams come from.
#pragma once

#include "methods/paths/lattice.hpp"

namespace sgpc {

using Origin = std::array<int32_t, 3>;  // In steps of the lattice.

// 0 unless the beams seem to come from elsewhere. Each row follows the one `lags` before it, or else the row before.
Origin find_origin(const LatticePoints& lattice, const Array<int32_t>& lags);

// Moves every point as far as it is from `from` to `to`, modulo 2^32.
void move_lattice(LatticePoints& lattice, const Origin& from, const Origin& to);

}  // namespace sgpc
