// A few of a cloud's rows, which tell what kind of cloud it is.
#pragma once

#include <vector>

#include "sensor/algebra.hpp"

namespace sgpc {

constexpr double kLeastBeamStep = 2e-5;  // Radians between a beam's shots. Closer rows are two returns of one.
constexpr double kWidestBeamStep = 0.05;
constexpr double kSmoothBeam = 0.3;  // Of a step: how far a beam may stray from its path.

struct Excerpt {
  // Up to `most` single rows, spread evenly.
  static Excerpt of_rows(const Cloud& cloud, size_t most);
  static Excerpt of_run(const Cloud& cloud, size_t first, int32_t count);
  // Runs of consecutive rows, spread evenly. They overlap in a small cloud.
  static Excerpt of_windows(const Cloud& cloud, size_t windows, int32_t window);

  int32_t size() const { return int32_t(valid.size()); }

  Points points;
  Array<uint8_t> valid;
  int32_t window = 1;  // Rows.
};

// An excerpt's rows as seen from some origin.
struct Rays {
  Rays(const Excerpt& excerpt, const Vector& origin);

  // The row from `first` to `end` that points most like `ray` and is no return of the shot `other`, or -1.
  int32_t nearest(int32_t first, int32_t end, const Vector& ray, const Vector& other) const;

  std::vector<Vector> directions;
  std::vector<double> ranges;  // 0 for a missed shot.
};

}  // namespace sgpc
