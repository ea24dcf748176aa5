// Primitives in plain C++, for the targets that have no better way. entropy/targets/baseline.hpp defines each.
#pragma once

namespace sgpc {
inline namespace SGPC_LANES {
namespace plain {

SGPC_INLINE Ints gather(const int32_t* values, Ints indices) {
  Ints found{};
  SGPC_UNROLLED for (int lane = 0; lane < kWidth; ++lane) found[lane] = values[indices[lane]];
  return found;
}

SGPC_INLINE Uints read_words(const uint16_t*& words, Ints mask) {
  Uints read{};
  SGPC_UNROLLED for (int lane = 0; lane < kWidth; ++lane) {
    read[lane] = *words;
    words -= mask[lane];
  }
  return read;
}

SGPC_INLINE void prepend_words(uint16_t*& words, Uints values, Ints mask) {
  SGPC_UNROLLED for (int lane = kWidth - 1; lane >= 0; --lane) {
    words[-1] = static_cast<uint16_t>(values[lane]);
    words += mask[lane];
  }
}

SGPC_INLINE Ints pack_inputs(Ints a, Ints b, Ints c, Ints d) {
  const auto byte = [](Ints value) {
    value = value < -64 ? ints(-64) : value;
    return (value > 63 ? ints(63) : value) + 64;
  };
  return byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24;
}

// For sums that are kept as two halves of a lane.
SGPC_INLINE Shorts total_halves(Ints first, Ints second) {
  const Uints low = (Uints(first) + (Uints(first) >> 16)) & 0xFFFF;
  const Uints high = (Uints(second) + (Uints(second) << 16)) & 0xFFFF0000;
  return Shorts(low | high);
}

// For sums that fill a lane.
SGPC_INLINE Shorts total_whole(Ints first, Ints second) {
  return Shorts((Uints(first) & 0xFFFF) | Uints(second) << 16);
}

}  // namespace plain
}  // namespace SGPC_LANES
}  // namespace sgpc
