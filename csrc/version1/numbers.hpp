// Columns of any number type as 64-bit integers, and the casts between them. Release 0.1 left these to NumPy, so its
// rounding and wrapping are part of the format.
#pragma once

#include "cloud/cloud.hpp"

namespace sgpc::version1 {

// As `load_integers` gives them: integers by value, and floats as their bits.
using Numbers = Array<int64_t>;
using Coordinates = std::array<Numbers, 3>;
using Rows = std::vector<int32_t>;
using ContextIds = std::vector<uint8_t>;

// The low bits that the type holds. A boolean is 1 for anything but 0.
int64_t narrowed(int64_t number, NumberType type);

double to_real(int64_t number, NumberType type);
// The nearest float of the type. For an integer type, the value must be whole and within it.
int64_t from_real(double value, NumberType type);

// Between a float's bits and a number that rises with its value, in either direction.
int64_t flip_negative(int64_t number, NumberType type);

Points to_points(const Coordinates& coordinates, NumberType type);
// The nearest that have the cloud's number type, and lie on its grid if it has one.
Coordinates nearest_storable(Points points, const Cloud& cloud);

// NumPy's `nan_to_num`: 0 for NaN, and the largest float64 for an infinity.
double made_finite(double value);
// Of `frexp`: 1 for values from 1 to under 2, and 0 for 0.
int binary_exponent(double value);

// The running sums, modulo 2^64.
Numbers accumulated(Numbers numbers);

template <class Values>
Values taken(const Values& values, const Rows& rows) {
  Values result(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) result[i] = values[rows[i]];
  return result;
}

// Null for an empty array, which stands for one that is absent.
template <class Values>
auto data_or_null(const Values& values) {
  return values.empty() ? nullptr : values.data();
}

// The cloud to fill, and which decoded row each of its rows gets.
struct Output {
  const Cloud& cloud;
  Rows sources;  // Empty if each row gets its own.

  // `order` has, for each decoded row, the cloud's row that it goes to.
  void set_order(const Rows& order);
  void put(const Numbers& values, const Channel& channel) const;
  void put_points(const Coordinates& points) const;
};

}  // namespace sgpc::version1
