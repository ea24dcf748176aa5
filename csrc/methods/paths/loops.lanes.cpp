#include "methods/paths/loops.hpp"

#include <cmath>

#include "cloud/numbers.hpp"
#include "entropy/integers.hpp"

namespace sgpc {
namespace {

SGPC_INLINE uint64_t bits_of(double value) { return load_unaligned<uint64_t>(&value); }

// Calls body(stride), with a constant for the usual strides of float64, so that the compiler can use vectors.
template <class Body>
auto with_stride(const Channel& channel, Body body) {
  if (channel.stride == 8) return body(std::integral_constant<ptrdiff_t, 8>());
  if (channel.stride == 24) return body(std::integral_constant<ptrdiff_t, 24>());
  return body(channel.stride);
}

}  // namespace

template <>
size_t count_equal<kTarget>(const uint8_t* values, size_t count, uint8_t value) {
  uint32_t found = 0;
  for (size_t i = 0; i < count; ++i) found += values[i] == value;
  return found;
}

template <>
void mark_beyond<kTarget>(const Points& original, const Points& decoded, const uint8_t* groups, uint8_t group,
                          double radius, uint8_t* is_beyond) {
  const size_t count = original.size();
  const double *x = original.axes[0].data(), *y = original.axes[1].data(), *z = original.axes[2].data();
  const double *u = decoded.axes[0].data(), *v = decoded.axes[1].data(), *w = decoded.axes[2].data();
  // Errors are scaled first, so that no square overflows or vanishes.
  const double per_radius = radius > 0 ? 1 / radius : 0;
  const int is_exact = radius == 0;
  SGPC_INDEPENDENT
  for (size_t row = 0; row < count; ++row) {
    const int differs = int(bits_of(x[row]) != bits_of(u[row])) | int(bits_of(y[row]) != bits_of(v[row])) |
                        int(bits_of(z[row]) != bits_of(w[row]));
    const double dx = (u[row] - x[row]) * per_radius;
    const double dy = (v[row] - y[row]) * per_radius;
    const double dz = (w[row] - z[row]) * per_radius;
    const int is_far = !(dx * dx + dy * dy + dz * dz <= 1);
    const int is_zero = int(u[row] == 0) & int(v[row] == 0) & int(w[row] == 0);
    is_beyond[row] |= uint8_t(int(groups[row] == group) & differs & (is_exact | is_far | is_zero));
  }
}

template <>
bool to_grid<kTarget>(const Channel& coordinates, size_t count, GridAxis grid, int32_t* numbers) {
  const double per_step = 1 / grid.scale;
  const std::byte* data = coordinates.data;
  return with_stride(coordinates, [=](auto stride) {
    uint64_t wrong_bits = 0;
    SGPC_INDEPENDENT
    for (ptrdiff_t row = 0; row < ptrdiff_t(count); ++row) {
      const auto value = load_unaligned<double>(data + row * stride);
      double number = nearest((value - grid.offset) * per_step - grid.base);
      number = number >= INT32_MIN && number <= INT32_MAX ? number : 0;
      numbers[row] = int32_t(number);
      wrong_bits |= bits_of((double(int32_t(number)) + grid.base) * grid.scale + grid.offset) ^ bits_of(value);
    }
    return wrong_bits == 0;
  });
}

template <>
void from_grid<kTarget>(const int32_t* numbers, size_t count, GridAxis grid, const Channel& coordinates) {
  std::byte* data = coordinates.data;
  with_stride(coordinates, [=](auto stride) {
    SGPC_INDEPENDENT
    for (ptrdiff_t row = 0; row < ptrdiff_t(count); ++row) {
      store_unaligned(data + row * stride, (double(numbers[row]) + grid.base) * grid.scale + grid.offset);
    }
  });
}

}  // namespace sgpc
