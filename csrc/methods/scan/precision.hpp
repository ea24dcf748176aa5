// How closely a scan's shots are coded, and the steps that their ranges are rounded to.
#pragma once

#include "methods/scan/scan.hpp"
#include "sensor/range_unit.hpp"

namespace sgpc {

constexpr int32_t kLongestRange = (1 << 21) - 1;  // Steps. A float32 still resolves a quarter of one there.

// A scan's lengths are in units of its tightest tolerance.
struct Precision {
  struct Group {
    float tolerance = 1;
    bool is_exact = false;  // Then what the scan misses is coded too.
  };

  const Group& of(uint8_t group) const { return groups[group - kFirstShotGroup]; }
  bool has_one_group() const { return groups.size() == 1; }
  bool is_exact() const { return has_one_group() && groups[0].is_exact; }

  std::vector<Group> groups;
  double tightest = 0;  // In the cloud's unit.
};

// Writes the precision that `source` calls for, or reads one if that is null.
Precision code_precision(Stream& stream, const ScanSource* source, const Cloud& cloud);

// Noise makes a range flicker between steps, so its neighbours on the ring tell where in its step it lies.
struct Smoothing {
  float pull = 0;   // How strongly a range is drawn toward them.
  float slack = 0;  // And how far at most, in steps.
};

// A range is its ring's bias plus a smoothed number of steps.
struct RangeSteps {
  float step = 0;  // In the tolerances of a shot's group.
  std::vector<float> biases;
  Smoothing smoothing;
};

// Writes the steps that suit the shots' `ranges`, or reads them.
RangeSteps code_range_steps(Stream& stream, const Precision& precision, const Tracks& shots, const Array<float>& ranges,
                            const RangeUnit& unit);

// One ring's ranges in steps, smoothed.
template <Target>
void smooth_ranges(const Smoothing& smoothing, const int32_t* steps, size_t count, float* ranges);

}  // namespace sgpc
