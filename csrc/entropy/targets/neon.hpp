// The primitives of entropy/targets/baseline.hpp on ARM64 with the dot product.
#pragma once

#include <arm_neon.h>

#include "entropy/targets/plain.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

// Not vminq_f32, which orders -0 and 0 unlike x86.
SGPC_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
SGPC_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
SGPC_INLINE Floats sqrt(Floats values) { return Floats(vsqrtq_f32(float32x4_t(values))); }
SGPC_INLINE bool any(Ints mask) { return vmaxvq_u32(uint32x4_t(mask)) != 0; }

using plain::gather;
using plain::pack_inputs;
using plain::prepend_words;
using plain::read_words;

SGPC_INLINE Ints dot(Ints sums, Ints inputs, int32_t weights) {
  return Ints(vdotq_s32(int32x4_t(sums), int8x16_t(inputs), int8x16_t(ints(weights))));
}

SGPC_INLINE Shorts total(Ints first, Ints second) { return Shorts(vtrn1q_s16(int16x8_t(first), int16x8_t(second))); }

}  // namespace SGPC_LANES
}  // namespace sgpc
