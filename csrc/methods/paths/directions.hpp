// Where each row's beam roughly points. An encoder finds beams and chooses its settings from these.
#pragma once

#include <cmath>

#include "cloud/numbers.hpp"
#include "methods/paths/beams.hpp"
#include "methods/paths/lattice.hpp"

namespace sgpc {

constexpr int kMostBeams = 128;  // That are looked for.

// In steps of the lattice: a direction as long as the usual range, or a point with 0 for its depth.
struct BeamDirection {
  float x, y, z;
  float noise;  // What rounding to the lattice may have moved it by.

  BeamDirection operator-(const BeamDirection& other) const { return {x - other.x, y - other.y, z - other.z, 0}; }
  BeamDirection operator+(const BeamDirection& other) const { return {x + other.x, y + other.y, z + other.z, 0}; }
  BeamDirection operator*(float factor) const { return {x * factor, y * factor, z * factor, 0}; }
  float length() const { return std::abs(x) + std::abs(y) + std::abs(z); }
};

struct BeamDirections {
  const LatticePoints& lattice;
  float usual_range;  // 0 for beams from afar.
  int depth_axis;     // Of those.

  size_t size() const { return lattice[0].size(); }

  BeamDirection operator[](size_t row) const {
    if (usual_range == 0) {
      const auto along = [&](int axis) { return float(int64_t{lattice[axis % 3][row]} - lattice[axis % 3][0]); };
      return {along(depth_axis + 1), along(depth_axis + 2), 0, 1};
    }
    const BeamDirection point = {float(lattice[0][row]), float(lattice[1][row]), float(lattice[2][row]), 0};
    const float scale = usual_range / std::sqrt(point.x * point.x + point.y * point.y + point.z * point.z + 1);
    return {point.x * scale, point.y * scale, point.z * scale, scale};
  }
};

// How well rows continue the line through two earlier ones, at the lag that does best.
struct LagFit {
  int lag;
  double bits;  // A row, roughly.
};

// From a sample of the rows.
LagFit fit_lag(const BeamDirections& directions, int most_lag);

// Whether many rows are much nearer to one of the few before them than to the last.
bool seem_interleaved(const BeamDirections& directions);

// Roughly the bits that two axes take at this error: twice its log2, read from the float's own bits.
SGPC_INLINE float bits_of_error(float error) {
  return float(load_unaligned<int32_t>(&error) - (127 << 23)) * (2.f / (1 << 23));
}

struct BeamTracks {
  Turns turns;               // Empty unless they pay.
  Array<int32_t> lags;       // As in `Predecessors`, but 0 for a further return.
  double bits = kUnbounded;  // About what the directions take in all.
};

// For beams that fire in turn and at an even pace. `rows` is as in `rows_between`. It returns no turns
// unless they save `least_saving` bits a row.
BeamTracks track_beams(const BeamDirections& directions, const Array<int32_t>* rows, double least_saving);

// For a survey whose two lasers share a clock. They point far apart, and their returns come in any order. It returns no
// turns unless they pay.
Turns track_two_lasers(const BeamDirections& directions);

}  // namespace sgpc
