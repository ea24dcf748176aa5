// The models of shots.hpp. Each has `fit`, which says whether it suits the numbers; `code`, which writes or reads its
// parameters; and `predict`, which gives one number a row.
#pragma once

#include "fields/shots.hpp"

namespace sgpc {

// One number for each laser, as a ring's number or elevation is.
struct RingModel {
  bool fit(const Column& numbers, const ShotFacts& shots);
  void code(Stream& stream, const ShotFacts& shots);
  Column predict(const ShotFacts& shots) const;

  Column numbers;
};

// A term for the firing plus a term for the laser, rounded to the field's type, as time and azimuth are.
struct FiringModel {
  static constexpr int kFineBits = 10;  // Terms are in fine units: so many bits under the numbers' widest spacing.
  static constexpr int kRingBits = 1;   // A laser's term has this many bits fewer.

  bool fit(const Column& numbers, const NumberLine& line, const ShotFacts& shots);
  void code(Stream& stream, const ShotFacts& shots);
  Column predict(const NumberLine& line, const ShotFacts& shots) const;

  double fine_unit() const { return from_bits<double>(int64_t{1023 + exponent} << 52); }
  // What a correction is a multiple of, around a term.
  int64_t quantum(const NumberLine& line, int64_t term) const;

  int exponent = 0;      // Of the fine unit.
  int quantum_bits = 0;  // By which a correction is finer than the numbers' spacing.
  int64_t period = 0;    // The usual step from a firing's term to the next.
  Column shifts;         // Of each laser: it takes the term of the firing that is so much later.
  Column ring_terms;     // Of each laser.
  Column periods;        // Of each firing: its term is the last one plus so many periods,
  Column corrections;    // plus so many quanta.
  Column predictions;    // `fit` leaves them here.
};

// A multiple of the range, plus a term for the laser.
struct RangeModel {
  static constexpr double kOffsetUnit = 1. / 8;  // Of the numbers' usual spacing.

  bool fit(const Column& numbers, const NumberLine& line, const ShotFacts& shots);
  void code(Stream& stream, const ShotFacts& shots);
  Column predict(const NumberLine& line, const ShotFacts& shots) const;

  SGPC_INLINE double range(const ShotFacts& shots, size_t row) const {
    return is_along_beam ? (*shots.geometry.depths)[shots.geometry.raster->cells[row]] : shots.geometry.distance(row);
  }

  bool is_along_beam = false;  // The range is the geometry's depth, and not the point's distance from the origin.
  double slope = 0;
  float unit = 1;  // Of the offsets.
  Column offsets;  // Of each laser.
};

// An earlier field times the squared distance times a gain that depends on the distance, as reflectivity is.
struct GainModel {
  static constexpr int kKnotBits = 2;       // The gain has four knots to a doubling of the distance.
  static constexpr int kGainFraction = 10;  // Bits. A gain is stored as the top bits of a float32.
  static constexpr size_t kMostKnots = 96;

  bool fit(const Column& numbers, const ShotFacts& shots, const Guides& guides);
  void code(Stream& stream, Guides& guides);
  Column predict(const ShotFacts& shots) const;

  const Plane* guide = nullptr;
  int first_knot = 0;
  Column gains;
};

// What predicting the numbers from the cell before would cost at these cells, in bits each.
double neighbour_bits(const Column& numbers, const Raster& raster, const Array<int32_t>& cells);

}  // namespace sgpc
