// A scan's rows as an image. A ring's firings are shifted so that the shots of a column point the same way.
#pragma once

#include "entropy/raster.hpp"
#include "methods/scan/mask.hpp"
#include "sensor/sensor.hpp"

namespace sgpc {

// `Raster::cell_at` for one ring, without a division and out of registers.
class RingCells {
 public:
  RingCells(const Raster& raster, int ring)
      : origin_(raster.cell(0, ring)),
        first_step_(raster.step_of(raster.cell_at(ring, 0))),
        steps_(raster.steps),
        pitch_(raster.pitch),
        rings_(raster.rings) {}

  int32_t at(int32_t column) const {
    int32_t origin = origin_;
    for (; column >= steps_; column -= steps_) origin += rings_;
    const int32_t step = column + first_step_;
    return origin + (step < steps_ ? step : step - steps_) * pitch_;
  }

 private:
  const int32_t origin_, first_step_, steps_, pitch_, rings_;
};

class Image {
 public:
  Image(const Calibration& calibration, int firing_count);

  // Writes which firings of each ring have rows, and how many, or reads that into the firings of `read`.
  void code_firings(Stream& stream, const Tracks* written, size_t count, Tracks& read);

  // Writes or reads each entry's group. It comes after `code_firings`.
  void code_groups(Stream& stream, const Tracks& tracks, Array<uint8_t>& groups) const;

  // With no rows yet, and `returns` columns for each of the image's.
  Raster blank_raster(int returns = 1, int spare_rings = 0) const;

  // With a cell for every row.
  Raster raster_of(const Tracks& tracks) const;

  int32_t column_of(int ring, int32_t firing) const { return firing + shifts_[ring]; }
  size_t later_returns() const { return later_returns_; }
  // Then they fill holes of the raster, and are coded like any shot.
  bool has_few_later_returns() const { return later_returns_ <= std::min(first_returns_ / kFewLaterReturns, holes()); }

 private:
  static constexpr size_t kFewLaterReturns = 512;  // At most one for so many first returns.

  Mask blank_mask() const { return Mask(rings_, columns_); }
  // The cells whose first return is in the group.
  Mask mask_of_group(const Tracks& tracks, const Array<uint8_t>& groups, uint8_t group) const;
  // Flips the bits `flipped` in the group of each entry whose cell is in the mask. That needs no branch.
  void flip_groups(const Tracks& tracks, const Mask& mask, uint8_t flipped, Array<uint8_t>& groups) const;

  size_t holes() const { return size_t(rings_) * columns_ - first_returns_; }

  int rings_, firing_count_, columns_;
  std::vector<int32_t> shifts_;
  Mask occupied_;  // The cells that have a first return.
  size_t first_returns_ = 0, later_returns_ = 0;
};

}  // namespace sgpc
