// The primitives that a vector target must have, without any instruction of its own. The other targets give the same
// results. Include entropy/vector.hpp, not this.
#pragma once

#include "entropy/targets/plain.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

SGPC_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
SGPC_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }

SGPC_INLINE Floats sqrt(Floats values) {
  SGPC_UNROLLED for (int lane = 0; lane < kWidth; ++lane) values[lane] = __builtin_sqrtf(values[lane]);
  return values;
}

// Whether any lane of a comparison's result is set.
SGPC_INLINE bool any(Ints mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }

// `gather(values, indices)` is values[index] in each lane.
using plain::gather;

// `read_words(words, mask)` gives the next words to the lanes of the mask, in their order, and anything to the others.
// `prepend_words(words, values, mask)` puts those lanes' low 16 bits before `words`. Both move the pointer, and may
// touch one vector's worth of words more than they use.
using plain::prepend_words;
using plain::read_words;

// `pack_inputs(a, b, c, d)` clamps each to -64..63, adds 64, and makes them the bytes of a lane, `a` the lowest.
using plain::pack_inputs;

// Adds the products of a lane's four bytes, each 0 to 127, and the four signed bytes of `weights`. Only `total` may
// read the result: it gives two such sums modulo 2^16, as the halves of a lane.
SGPC_INLINE Ints dot(Ints sums, Ints inputs, int32_t weights) {
  const auto both = Ushorts(ints(weights));
  const auto even = Ushorts(Shorts(both << 8) >> 8);
  const auto odd = Ushorts(Shorts(both) >> 8);
  return Ints(Ushorts(sums) + (Ushorts(inputs) & 255) * even + (Ushorts(inputs) >> 8) * odd);
}

SGPC_INLINE Shorts total(Ints first, Ints second) { return plain::total_halves(first, second); }

}  // namespace SGPC_LANES
}  // namespace sgpc
