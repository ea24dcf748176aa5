// The loops over a chunk's points, for the compiler to vectorise.

#include "methods/tree/cells.hpp"

namespace sgpc {

template <>
Extent extent_of<kTarget>(const Points& points) {
  constexpr size_t kRunning = 16;  // Extremes that are kept side by side.
  Extent extent;
  for (int axis = 0; axis < 3; ++axis) {
    const double* values = points.axes[axis].data();
    double least[kRunning];
    double most[kRunning];
    for (size_t i = 0; i < kRunning; ++i) least[i] = most[i] = values[0];
    for (size_t first = 0; first < points.size(); first += kRunning) {
      const size_t count = points.size() - first < kRunning ? points.size() - first : kRunning;
      SGPC_VECTOR_LOOP for (size_t i = 0; i < count; ++i) {
        least[i] = values[first + i] < least[i] ? values[first + i] : least[i];
        most[i] = values[first + i] > most[i] ? values[first + i] : most[i];
      }
    }
    for (size_t i = 1; i < kRunning; ++i) {
      least[0] = least[i] < least[0] ? least[i] : least[0];
      most[0] = most[i] > most[0] ? most[i] : most[0];
    }
    extent.least[axis] = least[0];
    extent.most[axis] = most[0];
  }
  return extent;
}

template <>
Array<Member> locate_points<kTarget>(const Points& points, const std::array<double, 3>& corner,
                                     const std::array<double, 3>& widths) {
  constexpr size_t kBatch = 256;
  constexpr int32_t kPlaces = 1 << kPlaceBits;
  Array<Member> members(points.size());
  for (size_t first = 0; first < points.size(); first += kBatch) {
    const size_t count = points.size() - first < kBatch ? points.size() - first : kBatch;
    Key keys[kBatch] = {};
    uint32_t places[kBatch] = {};
    for (int axis = 0; axis < 3; ++axis) {
      const double* values = points.axes[axis].data() + first;
      const double start = corner[axis];
      const double places_per_unit = kPlaces / widths[axis];
      SGPC_VECTOR_LOOP for (size_t i = 0; i < count; ++i) {
        const auto position = uint32_t(int32_t((values[i] - start) * places_per_unit));
        keys[i] |= spread_bits(position >> kPlaceBits) << axis;
        places[i] |= position % kPlaces << kPlaceBits * axis;
      }
    }
    for (size_t i = 0; i < count; ++i) {
      Member& member = members[first + i];
      member.key = keys[i];
      member.row = int32_t(first + i);
      member.place = places[i];
    }
  }
  return members;
}

}  // namespace sgpc
