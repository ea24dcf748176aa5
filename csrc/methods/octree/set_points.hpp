// The points that a cell gives, a lane each. For *.lanes.cpp files.
#pragma once

#include "entropy/vector.hpp"
#include "methods/octree/proposals.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kPointSteps = 512;  // In a cell's width. Packed points and the centre are whole numbers of them.

class SetPoints {
 public:
  // Points `first` and on of the set of `size`. Lanes past its end are not of the set. A size of 0 is the centre.
  SGPC_INLINE SetPoints(const Proposals& proposals, size_t cell, int size, int first)
      : packed_(load(proposals.set(cell, size + (size == 0)) + first)), is_centre_(ints(-(size == 0))) {}

  SGPC_INLINE Ints along(int axis) const {
    return is_centre_ ? ints(kPointSteps / 2) : 2 * (packed_ >> 8 * axis & 255) + 1;
  }

 private:
  Ints packed_;
  Ints is_centre_;
};

}  // namespace SGPC_LANES
}  // namespace sgpc
