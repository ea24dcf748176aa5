// How a driver computed a still sensor's points: from a whole range and a whole azimuth, along a line for each laser.
// With that, only the rounding of its floats is left to code.
#pragma once

#include <optional>

#include "sensor/range_unit.hpp"

namespace sgpc {

struct Arithmetic {
  // How a count of units became metres.
  enum class Rounding { none, after_product, before_product };

  // A laser's points at azimuth 0, in the cloud's frame.
  struct Beam {
    Vector start, direction;
    int64_t ticks = 0;  // From the rotor's azimuth.
  };

  double metres(int32_t units) const {
    const double unit = unit_tenths / RangeUnit::kTenthsInMetre;
    if (rounding == Rounding::before_product) return float(units) * float(unit);
    return rounding == Rounding::none ? units * unit : float(units * unit);
  }

  Heading<double> heading_of(int64_t ticks) const {
    return heading<double>(Angle(int64_t(nearest(double(ticks) * (kAnglesPerTurn / ticks_in_turn)))));
  }

  // From minus half a turn to half a turn.
  int64_t wrapped(int64_t ticks) const {
    return ticks - ticks_in_turn * int64_t(nearest(double(ticks) / ticks_in_turn));
  }

  int unit_tenths = 1;  // Of a millimetre.
  int ticks_in_turn = 1;
  Rounding rounding = Rounding::none;
  // Whether azimuths were rounded too, as radians in float32 are. Then the smaller of x and y tells the larger.
  bool has_rough_azimuths = false;
  std::vector<Beam> beams;
  std::vector<int64_t> rotor;  // Ticks at each firing, anticlockwise.

  Array<int32_t> units, ticks;  // Of each shot.
};

// Nothing unless the points follow it to a few of their last bits. `ranges` are the shots', as `unit` was found in,
// and `step` is the azimuth between firings.
std::optional<Arithmetic> fit_arithmetic(const Points& points, const Tracks& shots, const Array<float>& ranges,
                                         const RangeUnit& unit, Angle step);

}  // namespace sgpc
