// The planes of the fields so far, and the choice of those that guide the next one.
#pragma once

#include <deque>

#include "entropy/amounts.hpp"
#include "fields/geometry.hpp"

namespace sgpc {

constexpr size_t kFewestForGuides = 256;  // Rows. With fewer, no attribute depends on another.
constexpr size_t kGuideReach = 63;        // Attributes. An attribute's mask has a bit for each of so many before it.

class Guides {
 public:
  // A guide that an attribute gave.
  struct Earlier {
    size_t attribute;
    size_t number;  // It counts every channel of the chunk's attributes.
    Plane plane;
  };

  explicit Guides(const Geometry& geometry) : geometry_(geometry) {}

  // Bit n of `mask` says that the attribute depends on the one n + 1 before it. An encoder starts from 0, and gets the
  // mask from `mask()` when the attribute is done.
  void start_attribute(size_t attribute, uint64_t mask);
  uint64_t mask() const { return mask_; }

  // Call it after each channel, also if the plane is empty or the channel was skipped.
  void add(Plane plane);

  // Writes or reads up to two guides for a plane, which only an encoder has yet.
  void code_choice(Stream& stream, const Plane& values, AmountContext& context);

  // Writes or reads which plane is meant: null, the geometry's depths, or one of `earlier()`.
  const Plane* code_guide(Stream& stream, const Plane* guide);

  const std::deque<Earlier>& earlier() const { return earlier_; }

 private:
  const Geometry& geometry_;
  std::deque<Earlier> earlier_;  // The latest first.
  size_t attribute_ = 0;
  size_t number_ = 0;
  uint64_t mask_ = 0;
};

// The cell of the ring above, or the linked one, or else the one before. It may be a hole.
inline int32_t cell_above(const Raster& raster, int32_t cell) {
  if (raster.rings) return cell + raster.to_ring_above();
  return raster.up.empty() ? cell - raster.pitch : raster.up[cell];
}

// Up to `most` cells that hold a shot, as the cell before each does.
Array<int32_t> sample_cells(const Geometry& geometry, size_t most);

}  // namespace sgpc
