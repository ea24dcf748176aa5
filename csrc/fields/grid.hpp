// Floats as integers: multiples of a grid's step, or else their ordinals.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "cloud/cloud.hpp"
#include "cloud/numbers.hpp"
#include "util/stream.hpp"
#include "util/target.hpp"

namespace sgpc {

constexpr double kLargestMultiple = 0x1p51;

// An ordinal is a float's bits as a signed integer that rises with its value, so neighbouring floats differ by one.
// This turns bits into the ordinal, and the ordinal into bits.
SGPC_INLINE int64_t flip_negative(int64_t bits, size_t bytes) {
  return bits ^ (bits >> 63 & INT64_MAX >> (64 - 8 * bytes));
}

template <class T>
SGPC_INLINE int64_t bits_of(T value) {
  return load_unaligned<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>(&value);
}

template <class T>
SGPC_INLINE T from_bits(int64_t bits) {
  const auto narrow = static_cast<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>(bits);
  return load_unaligned<T>(&narrow);
}

// The value, or 0 if it is NaN, or so large or small that arithmetic on it might give NaN or a subnormal, on which
// processors differ.
SGPC_INLINE double tamed(double value) {
  return (int{std::abs(value) > 1e-30} & int{std::abs(value) < 1e30}) ? value : 0;
}

// The nearest integer to a number, which is first brought within kLargestMultiple.
SGPC_INLINE int64_t nearest_integer(double value) {
  constexpr double kShifter = 0x1.8p52;  // Adding it leaves the integer in the low bits.
  return bits_of(std::min(std::max(value, -kLargestMultiple), kLargestMultiple) + kShifter) - bits_of(kShifter);
}

enum class GridKind : uint8_t {
  ordinals,  // No grid.
  singles,   // The ordinals of float32, for float64 that was widened from it.
  quotient,  // A value is its number over the divisor, rounded once.
  product,   // It is its number times the rounded step, as drivers compute it.
};

struct FloatGrid {
  GridKind kind = GridKind::ordinals;
  double divisor = 1;

  // T is float or double.
  template <class T, GridKind kKind>
  SGPC_INLINE int64_t number_of(double value) const {
    if constexpr (kKind == GridKind::ordinals) return flip_negative(bits_of(T(tamed(value))), sizeof(T));
    if constexpr (kKind == GridKind::singles) return flip_negative(bits_of(float(tamed(value))), 4);
    const double scaled = value * divisor;
    return nearest_integer(std::abs(scaled) < kLargestMultiple ? scaled : 0);
  }

  template <class T, GridKind kKind>
  SGPC_INLINE T value_of(int64_t number) const {
    if constexpr (kKind == GridKind::ordinals) return from_bits<T>(flip_negative(number, sizeof(T)));
    if constexpr (kKind == GridKind::singles) return T(tamed(from_bits<float>(flip_negative(int32_t(number), 4))));
    if constexpr (kKind == GridKind::quotient) return T(double(number) / divisor);
    return T(double(number)) * T(1 / divisor);
  }
};

// The values' own grid if it is as coarse as the tolerance allows, or else the tolerance's. It looks at a sample.
FloatGrid choose_grid(const Channel& values, size_t count, double tolerance);
FloatGrid code_grid(Stream& stream, FloatGrid grid, NumberType type);

// These work in place. `bits` are as `load_integers` gives them.
// Returns whether some value is missed by more than the tolerance. At 0, every bit counts.
template <Target>
bool bits_to_numbers(const FloatGrid& grid, NumberType type, double tolerance, int64_t* bits, size_t count);
template <Target>
void numbers_to_bits(const FloatGrid& grid, NumberType type, int64_t* numbers, size_t count);
// From the values' bits to what must be added to the ordinals of those that the grid misses.
template <Target>
void bits_to_corrections(const FloatGrid& grid, NumberType type, double tolerance, int64_t* bits, size_t count);

// The numbers that are nearest to these values.
template <Target>
void nearest_numbers(const FloatGrid& grid, NumberType type, const double* values, int64_t* numbers, size_t count);

}  // namespace sgpc
