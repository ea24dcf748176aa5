// Which points lie in which cell.
#pragma once

#include <array>

#include "cloud/cloud.hpp"
#include "methods/tree/keys.hpp"
#include "util/target.hpp"

namespace sgpc {

constexpr int kPlaceBits = 10;  // Of each coordinate of a point's place inside its cell.

SGPC_INLINE int32_t place_along(uint32_t place, int axis) {
  return place >> kPlaceBits * axis & ((1 << kPlaceBits) - 1);
}

// A point in a cell.
struct Member {
  Member() {}  // A vector would otherwise fill each with zeros.

  Key key;
  int32_t row;
  uint32_t place;  // x in the lowest bits.
};

// Cell i holds `members[starts[i]]` to `members[starts[i + 1] - 1]`, in the order that they were given.
struct Cells {
  Keys keys;
  Array<int32_t> starts;
  Array<Member> members;

  size_t size() const { return keys.size(); }
  int32_t count_in(size_t cell) const { return starts[cell + 1] - starts[cell]; }
  Array<int32_t> rows() const;
};

// There must be some.
Cells group_by_key(Array<Member> members);

struct Extent {
  std::array<double, 3> least, most;

  void include(const Extent& other);
  double longest_side() const;
  double largest_size() const;  // Of a coordinate.
};

// Of finite points, of which there must be some.
template <Target>
Extent extent_of(const Points& points);

// Each point must lie less than 2^kMostLevels widths from the corner, and on the side that the widths point to.
template <Target>
Array<Member> locate_points(const Points& points, const std::array<double, 3>& corner,
                            const std::array<double, 3>& widths);

}  // namespace sgpc
