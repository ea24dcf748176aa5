// A cloud's rows as seen from a mount, before it is known which laser shot which.
#pragma once

#include <algorithm>

#include "sensor/mount.hpp"

namespace sgpc {

// Each row's laser, in any numbering from 0.
using Lasers = Array<int16_t>;
constexpr int16_t kUnknownLaser = -1;
constexpr int kLongestFiring = 260;  // Rows: 128 lasers with two returns.

constexpr float kFarthest = 1e5f;  // Metres. Nothing beyond is fitted to.

class View {
 public:
  // Of a sensor that moves if there are `times`, one a row.
  View(const Points& points, const Array<uint8_t>& valid, const Mount& mount, const Motion& motion = {},
       const float* times = nullptr);

  size_t size() const { return valid.size(); }
  bool is_far(size_t row) const {
    const float range = valid[row] ? range_of(row) : 0;
    return range > near && range < kFarthest;
  }

  // Of every row, measured when they are first asked for. A missed shot has range 0.
  const Shots& shots() const;

  // About when each row was shot, from -0.5 to 0.5, if rows are in the order of time.
  Array<float> rough_times() const;

  const Points& points;
  const Array<uint8_t>& valid;
  const Mount mount;
  float usual_range = 0;
  float near = 0;

 private:
  float range_of(size_t row) const {
    return float(std::min((point_at(points, row) - mount.origin).length() / mount.scale, 1e9));
  }

  const Motion motion_;
  const float* times_;
  mutable Shots shots_;
};

// Up to `most` valid rows, spread over the cloud.
std::vector<int32_t> sample_valid_rows(const Array<uint8_t>& valid, size_t most);

}  // namespace sgpc
