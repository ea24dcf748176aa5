// A cloud's rows as seen from a mount, before it is known which laser shot which.
#pragma once

#include "sensor/mount.hpp"

namespace sgpc {

// Each row's laser, in any numbering from 0.
using Lasers = Array<int16_t>;
constexpr int16_t kUnknownLaser = -1;
constexpr int kLongestFiring = 260;  // Rows: 128 lasers with two returns.

struct View {
  // Of a sensor that moves if there are `times`, one a row.
  View(const Points& points, const Array<uint8_t>& valid, const Mount& mount, const Motion& motion = {},
       const float* times = nullptr);

  size_t size() const { return valid.size(); }
  bool is_far(size_t row) const { return shots.ranges[row] > near; }

  // About when each row was shot, in turns from `midway`, if rows are in the order of time. `midway` is an azimuth.
  Array<float> rough_times(int64_t& midway) const;

  const Points& points;
  const Array<uint8_t>& valid;
  Mount mount;
  Shots shots;  // A missed shot has range 0.
  float usual_range = 0;
  float near = 0;
};

// Up to `most` valid rows, spread over the cloud.
std::vector<int32_t> sample_valid_rows(const Array<uint8_t>& valid, size_t most);

}  // namespace sgpc
