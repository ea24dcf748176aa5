#include <limits>

#include "entropy/integers.hpp"
#include "fields/grid.hpp"

namespace sgpc {
namespace {

template <GridKind kKind>
using KindTag = std::integral_constant<GridKind, kKind>;

// Calls body(T(), KindTag()) for float32 or float64.
template <class Body>
void with_grid(const FloatGrid& grid, NumberType type, Body body) {
  const auto with_kind = [&](auto zero) {
    if (grid.kind == GridKind::ordinals) body(zero, KindTag<GridKind::ordinals>());
    if (grid.kind == GridKind::singles) body(zero, KindTag<GridKind::singles>());
    if (grid.kind == GridKind::quotient) body(zero, KindTag<GridKind::quotient>());
    if (grid.kind == GridKind::product) body(zero, KindTag<GridKind::product>());
  };
  if (type == NumberType::f32) return with_kind(float());
  with_kind(double());
}

// The largest finite value is a marker in many files, so no tolerance moves it.
template <class T>
SGPC_INLINE bool is_missed(T value, T decoded, double tolerance) {
  const bool is_ordinary = std::abs(value) < std::numeric_limits<T>::max();
  const bool is_near = std::abs(double(decoded) - double(value)) < tolerance;
  return (bits_of(decoded) != bits_of(value)) & !(is_ordinary & is_near);
}

void flip_negatives(NumberType type, int64_t* bits, size_t count) {
  const size_t bytes = size_of(type);
  for (size_t row = 0; row < count; ++row) bits[row] = flip_negative(bits[row], bytes);
}

}  // namespace

template <>
bool bits_to_numbers<kTarget>(const FloatGrid& grid, NumberType type, double tolerance, int64_t* bits, size_t count) {
  if (grid.kind == GridKind::ordinals) {
    flip_negatives(type, bits, count);
    return false;
  }
  int64_t misses = 0;
  with_grid(grid, type, [=, &misses](auto zero, auto kind) {
    using T = decltype(zero);
    int64_t own_misses = 0;
    for (size_t row = 0; row < count; ++row) {
      const T value = from_bits<T>(bits[row]);
      bits[row] = grid.number_of<T, kind>(value);
      own_misses += is_missed(value, grid.value_of<T, kind>(bits[row]), tolerance);
    }
    misses = own_misses;
  });
  return misses > 0;
}

template <>
void numbers_to_bits<kTarget>(const FloatGrid& grid, NumberType type, int64_t* numbers, size_t count) {
  if (grid.kind == GridKind::ordinals) return flip_negatives(type, numbers, count);
  with_grid(grid, type, [=](auto zero, auto kind) {
    for (size_t row = 0; row < count; ++row) numbers[row] = bits_of(grid.value_of<decltype(zero), kind>(numbers[row]));
  });
}

template <>
void bits_to_corrections<kTarget>(const FloatGrid& grid, NumberType type, double tolerance, int64_t* bits,
                                  size_t count) {
  with_grid(grid, type, [=](auto zero, auto kind) {
    using T = decltype(zero);
    for (size_t row = 0; row < count; ++row) {
      const T value = from_bits<T>(bits[row]);
      const T decoded = grid.value_of<T, kind>(grid.number_of<T, kind>(value));
      const int64_t correction = minus(flip_negative(bits[row], sizeof(T)), flip_negative(bits_of(decoded), sizeof(T)));
      bits[row] = is_missed(value, decoded, tolerance) ? correction : 0;
    }
  });
}

template <>
void nearest_numbers<kTarget>(const FloatGrid& grid, NumberType type, const double* values, int64_t* numbers,
                              size_t count) {
  if (type == NumberType::f16) {
    for (size_t row = 0; row < count; ++row) numbers[row] = flip_negative(int16_t(Half(tamed(values[row])).bits), 2);
  } else if (is_float(type)) {
    with_grid(grid, type, [=](auto zero, auto kind) {
      for (size_t row = 0; row < count; ++row) numbers[row] = grid.number_of<decltype(zero), kind>(values[row]);
    });
  } else {
    for (size_t row = 0; row < count; ++row) numbers[row] = nearest_integer(tamed(values[row]));
  }
}

}  // namespace sgpc
