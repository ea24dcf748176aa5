#include "version1/numbers.hpp"

#include <cmath>
#include <limits>

#include "cloud/numbers.hpp"
#include "entropy/integers.hpp"

namespace sgpc::version1 {

int64_t narrowed(int64_t number, NumberType type) {
  if (type == NumberType::boolean) return number != 0;
  const int spare = 64 - 8 * int(size_of(type));
  const uint64_t raised = uint64_t(number) << spare;
  return is_signed(as_integers(type)) ? int64_t(raised) >> spare : int64_t(raised >> spare);
}

double to_real(int64_t number, NumberType type) {
  return with_number_type(type, [&](auto zero) { return double(load_unaligned<decltype(zero)>(&number)); });
}

int64_t from_real(double value, NumberType type) {
  if (!is_float(type)) return int64_t(value);
  // Processors disagree on the bits of a NaN that they compute. Only a forged file leads to one.
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  int64_t bits = 0;
  if (type == NumberType::f16) store_unaligned(&bits, Half(value));
  if (type == NumberType::f32) store_unaligned(&bits, float(value));
  if (type == NumberType::f64) store_unaligned(&bits, value);
  return narrowed(bits, type);
}

int64_t flip_negative(int64_t number, NumberType type) {
  const int64_t bits = narrowed(number, type);
  return bits < 0 ? bits ^ INT64_MAX >> (64 - 8 * size_of(type)) : bits;
}

Points to_points(const Coordinates& coordinates, NumberType type) {
  Points points;
  for (int axis = 0; axis < 3; ++axis) {
    points.axes[axis].reserve(coordinates[axis].size());
    for (const int64_t number : coordinates[axis]) points.axes[axis].push_back(to_real(number, type));
  }
  return points;
}

Coordinates nearest_storable(Points points, const Cloud& cloud) {
  round_to_storable(points, cloud);
  Coordinates coordinates;
  for (int axis = 0; axis < 3; ++axis) {
    coordinates[axis].reserve(points.size());
    for (const double value : points.axes[axis]) coordinates[axis].push_back(from_real(value, cloud.point_type()));
  }
  return coordinates;
}

double made_finite(double value) { return std::isnan(value) ? 0 : within(value, std::numeric_limits<double>::max()); }

int binary_exponent(double value) {
  int exponent = 0;
  std::frexp(value, &exponent);
  return exponent;
}

Numbers accumulated(Numbers numbers) {
  for (size_t i = 1; i < numbers.size(); ++i) numbers[i] = plus(numbers[i - 1], numbers[i]);
  return numbers;
}

void Output::set_order(const Rows& order) {
  sources.resize(order.size());
  for (size_t i = 0; i < order.size(); ++i) sources[order[i]] = int32_t(i);
}

void Output::put(const Numbers& values, const Channel& channel) const {
  if (sources.empty()) return store_integers(values, channel);
  if (channel.data) store_integers(taken(values, sources), channel);
}

void Output::put_points(const Coordinates& points) const {
  for (int axis = 0; axis < 3; ++axis) put(points[axis], cloud.points[axis]);
}

}  // namespace sgpc::version1
