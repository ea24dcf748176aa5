// The points of earlier scan lines around a place, in every lane. A hash table keeps the last point of each square
// cell.
#pragma once

#include <algorithm>

#include "entropy/integers.hpp"
#include "entropy/vector.hpp"
#include "util/array.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kPlaceBits = 6;  // A place is given in units of 2^-6 of a cell, and is kept modulo 2^16.

struct Place {
  Ints x, y;

  SGPC_INLINE Ints packed() const { return Ints(Uints(y) << 16) | (x & 0xFFFF); }

  // Within a tenth of the true one.
  SGPC_INLINE Ints distance_to(Ints other) const {
    const auto apart = Shorts(Ushorts(packed()) - Ushorts(other));
    const Ints along_x = abs(Ints(Uints(apart) << 16) >> 16);
    const Ints along_y = abs(Ints(apart) >> 16);
    return max(along_x, along_y) + (min(along_x, along_y) >> 1);
  }
};

// The points of the four cells around a place.
struct Candidates {
  static constexpr int kCount = 4;
  static constexpr int32_t kNear = 3 << kPlaceBits;  // Anything farther only shares a hash.

  Ints slots[kCount], places[kCount], heights[kCount];

  // The least two of `keys`, which end in each candidate's number.
  SGPC_INLINE static void rank(const Ints (&keys)[kCount], Ints& first, Ints& second) {
    const Ints lows[] = {min(keys[0], keys[1]), min(keys[2], keys[3])};
    first = min(lows[0], lows[1]);
    second = min(max(lows[0], lows[1]), min(max(keys[0], keys[1]), max(keys[2], keys[3])));
  }

  SGPC_INLINE static Ints pick(const Ints (&values)[kCount], Ints key) {
    const Ints is_odd = (key & 1) != 0;
    return (key & 2) != 0 ? (is_odd ? values[3] : values[2]) : (is_odd ? values[1] : values[0]);
  }
};

class NearbyTable {
 public:
  // A point is added this many steps late, so that what is found is mostly on another scan line.
  static constexpr int kDelay = 4;

  explicit NearbyTable(size_t points)
      : mask_((1 << std::clamp(bit_length(points) - 1, 4, kMostBits)) - 1), entries_(kWords * (mask_ + 1)) {
    for (int32_t slot = 0; slot <= mask_; ++slot) entries_[kWords * slot] = kNowhere;
  }

  SGPC_INLINE void find(Place place, Candidates& found) const {
    constexpr int32_t kHalf = 1 << (kPlaceBits - 1);
    SGPC_UNROLLED for (int k = 0; k < Candidates::kCount; ++k) {
      found.slots[k] = slot_of({place.x + (k & 1 ? kHalf : -kHalf), place.y + (k & 2 ? kHalf : -kHalf)});
      found.places[k] = gather(&entries_[0], found.slots[k]);
      found.heights[k] = gather(&entries_[1], found.slots[k]);
    }
  }

  // The raster's cells of these entries, or 0 for an empty one.
  SGPC_INLINE Ints cells(Ints slots) const { return gather(&entries_[2], slots); }

  // A vector of points that wait to be added.
  struct Arrivals {
    Ints slots, places, heights, cells;
  };

  SGPC_INLINE Arrivals prepare(Place place, Ints heights, Ints cells) const {
    return {slot_of(place), place.packed(), heights, cells};
  }

  // Of the first `lanes` lanes. Those whose cell is 0 are left out.
  SGPC_INLINE void add(const Arrivals& points, int lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      if (points.cells[lane] == 0) continue;
      int32_t* entry = &entries_[points.slots[lane]];
      entry[0] = points.places[lane];
      entry[1] = points.heights[lane];
      entry[2] = points.cells[lane];
    }
  }

 private:
  static constexpr int kMostBits = 16;
  static constexpr int kWords = 3;                         // Of an entry: its place, height and cell.
  static constexpr int32_t kNowhere = INT32_MIN + 0x8000;  // The packed place that is farthest from 0.

  // Cells that are neighbours along x stay neighbours in memory.
  SGPC_INLINE Ints slot_of(Place place) const {
    const Uints line = Uints(place.y >> kPlaceBits) * 0x9E3779B1u >> 16;
    return (Ints(line + Uints(place.x >> kPlaceBits)) & mask_) * kWords;
  }

  int32_t mask_;
  Array<int32_t> entries_;
};

}  // namespace SGPC_LANES
}  // namespace sgpc
