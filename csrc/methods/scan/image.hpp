// A scan's rows as an image. A ring's firings are shifted so that the shots of a column point the same way.
#pragma once

#include "entropy/raster.hpp"
#include "methods/scan/mask.hpp"
#include "sensor/sensor.hpp"

namespace sgpc {

class Image {
 public:
  Image(const Calibration& calibration, int firing_count);

  // Writes which firings of each ring have rows, and how many, or reads that into `tracks`, but for their rows.
  void code_firings(Stream& stream, const Tracks* written, size_t count, Tracks& read);

  // Writes or reads each entry's group. It comes after `code_firings`.
  void code_groups(Stream& stream, const Tracks& tracks, Array<uint8_t>& groups) const;

  // With no rows yet, and `returns` columns for each of the image's.
  Raster blank_raster(int returns = 1, int spare_rings = 0) const;

  // With a cell for every row.
  Raster raster_of(const Tracks& tracks) const;

  int32_t column_of(int ring, int32_t firing) const { return firing + shifts_[ring]; }
  size_t later_returns() const { return later_returns_; }

 private:
  Mask blank_mask() const { return Mask(rings_, columns_); }

  int rings_, firing_count_, columns_;
  std::vector<int32_t> shifts_;
  Mask occupied_;
  size_t later_returns_ = 0;
};

}  // namespace sgpc
