// A sensor counts its ranges in whole units of a few millimetres.
#pragma once

#include "sensor/sensor.hpp"

namespace sgpc {

struct RangeUnit {
  static constexpr double kTenthsInMetre = 10000;

  int tenths = 0;             // Of a millimetre. 0 if the ranges show no unit.
  float size = 0;             // In the ranges' own unit.
  std::vector<float> phases;  // Of each ring: its ranges are whole units plus this, which is within half a unit.
};

// `ranges` has one for each entry of `shots`, and `metre` is in their unit.
RangeUnit find_range_unit(const Tracks& shots, const Array<float>& ranges, double metre);

}  // namespace sgpc
