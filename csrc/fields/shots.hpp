// Fields that follow from the shot: from its laser, its firing, its range, or another field. A model predicts each
// row's number, and only what it misses is coded. Models are found from the values, never from the field's name.
#pragma once

#include "entropy/integers.hpp"
#include "fields/grid.hpp"
#include "fields/numbers.hpp"

namespace sgpc {

// A field's numbers as reals that are spaced as its values are, and measured from one of them.
class NumberLine {
 public:
  NumberLine(size_t ordinal_bytes, int64_t origin)
      : ordinal_bytes_(ordinal_bytes), origin_(origin), real_origin_(ordinal_bytes ? float_of(origin) : 0) {}

  bool is_even() const { return ordinal_bytes_ == 0; }

  SGPC_INLINE double real(int64_t number) const {
    return is_even() ? double(minus(number, origin_)) : float_of(number) - real_origin_;
  }

  SGPC_INLINE int64_t number(double real) const {
    if (is_even()) return plus(origin_, nearest_integer(real));
    if (ordinal_bytes_ == 4) return FloatGrid().number_of<float, GridKind::ordinals>(real_origin_ + real);
    return FloatGrid().number_of<double, GridKind::ordinals>(real_origin_ + real);
  }

  // Of all numbers, and the other way.
  Array<double> reals(const Column& numbers) const;
  Column numbers(const Array<double>& reals) const;

  // From one number to the next, around a real. It is a power of two.
  SGPC_INLINE double spacing(double real) const {
    constexpr int64_t kExponent = int64_t{0x7FF} << 52;
    if (is_even()) return 1;
    return from_bits<double>(bits_of(tamed(real_origin_ + real)) & kExponent) *
           (ordinal_bytes_ == 4 ? 0x1p-23 : 0x1p-52);
  }

 private:
  SGPC_INLINE double float_of(int64_t number) const {
    if (ordinal_bytes_ == 4) return tamed(FloatGrid().value_of<float, GridKind::ordinals>(number));
    return tamed(FloatGrid().value_of<double, GridKind::ordinals>(number));
  }

  size_t ordinal_bytes_;
  int64_t origin_;
  double real_origin_;
};

template <Target>
void numbers_to_reals(NumberLine line, const int64_t* numbers, double* reals, size_t count);
template <Target>
void reals_to_numbers(NumberLine line, const double* reals, int64_t* numbers, size_t count);

template <Target>
Array<double> measure_distances(const Points& points);

// What the models know about a chunk's shots.
class ShotFacts {
 public:
  explicit ShotFacts(const Geometry& geometry);

  size_t count() const { return geometry.raster->row_count(); }
  int ring(size_t row) const { return ring_count > 1 ? (*geometry.rings)[row] : 0; }

  // `Geometry::distance` of all rows, worked out once.
  const Array<double>& distances() const;

  const Geometry& geometry;
  int ring_count = 1;
  int firing_count = 0;  // 0 if the geometry has no rings and firings.

 private:
  mutable Array<double> distances_;
};

// Writes or reads a field's numbers under the model that suits them, or else as `code_numbers` does, whose plane it
// returns. `ordinal_bytes` is the quantiser's.
Plane code_shot_numbers(Stream& stream, Column& numbers, size_t ordinal_bytes, const ShotFacts& shots,
                        const NumberContext& context);

}  // namespace sgpc
