#include "cloud/loops.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cloud/numbers.hpp"

namespace sgpc {
namespace {

template <ptrdiff_t kBytes>
using FixedStride = std::integral_constant<ptrdiff_t, kBytes>;

// Calls body(stride), with a constant if the numbers lie side by side, so that the compiler can use vectors.
template <class T, class Body>
void with_stride(const Channel& channel, Body body) {
  if (channel.stride == sizeof(T)) {
    body(FixedStride<sizeof(T)>());
  } else {
    body(channel.stride);
  }
}

template <class T, class Value>
void load_all(const Channel& channel, size_t count, Value* __restrict values) {
  const std::byte* data = channel.data;
  with_stride<T>(channel, [=](auto stride) {
    for (ptrdiff_t row = 0; row < ptrdiff_t(count); ++row) values[row] = Value(load_unaligned<T>(data + row * stride));
  });
}

template <class T, class Value, class Convert>
void store_all(const Value* __restrict values, size_t count, const Channel& channel, Convert convert) {
  std::byte* data = channel.data;
  with_stride<T>(channel, [=](auto stride) {
    for (ptrdiff_t row = 0; row < ptrdiff_t(count); ++row) {
      store_unaligned<T>(data + row * stride, convert(values[row]));
    }
  });
}

// Integers stop at 2^52 either way, where float64 still tells each from the next. Not a number becomes 0.
template <class T>
SGPC_INLINE T nearest(double value) {
  if constexpr (std::is_integral_v<T>) {
    constexpr double kLeast = std::max(double(std::numeric_limits<T>::min()), -0x1p52);
    constexpr double kMost = std::min(double(std::numeric_limits<T>::max()), 0x1p52);
    return value == value ? T(std::nearbyint(std::min(std::max(value, kLeast), kMost))) : 0;
  } else {
    return T(value);
  }
}

// Calls body(T(), stride) and returns true if x, y and z are floats that follow each other in rows of 3 or 4.
template <class Body>
bool with_packed_points(const Cloud& cloud, Body body) {
  const auto& [x, y, z] = cloud.points;
  const auto size = ptrdiff_t(size_of(x.type));
  if (y.data != x.data + size || z.data != y.data + size || y.stride != x.stride || z.stride != x.stride) return false;
  if (x.type == NumberType::f32 && x.stride == 12) {
    body(float(), FixedStride<12>());
  } else if (x.type == NumberType::f32 && x.stride == 16) {
    body(float(), FixedStride<16>());
  } else if (x.type == NumberType::f64 && x.stride == 24) {
    body(double(), FixedStride<24>());
  } else {
    return false;
  }
  return true;
}

}  // namespace

template <>
void load_integers_into<kTarget>(const Channel& channel, size_t count, int64_t* values) {
  with_number_type(as_integers(channel.type), [&](auto zero) {
    if constexpr (std::is_integral_v<decltype(zero)>) load_all<decltype(zero)>(channel, count, values);
  });
}

template <>
void store_integers_from<kTarget>(const int64_t* values, size_t count, const Channel& channel) {
  if (channel.type == NumberType::boolean) {
    return store_all<uint8_t>(values, count, channel, [](int64_t value) { return value != 0; });
  }
  with_number_type(as_integers(channel.type), [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>) store_all<T>(values, count, channel, [](int64_t value) { return T(value); });
  });
}

template <>
void load_reals_into<kTarget>(const Channel& channel, size_t count, double* values) {
  with_number_type(channel.type, [&](auto zero) { load_all<decltype(zero)>(channel, count, values); });
}

template <>
void load_points_into<kTarget>(const Cloud& cloud, const Axes& axes) {
  const bool is_done = with_packed_points(cloud, [&](auto zero, auto stride) {
    using T = decltype(zero);
    const std::byte* data = cloud.points[0].data;
    const size_t count = cloud.count;
    const auto [x, y, z] = axes;
    SGPC_INDEPENDENT
    for (size_t row = 0; row < count; ++row) {
      x[row] = load_unaligned<T>(data + row * stride);
      y[row] = load_unaligned<T>(data + row * stride + sizeof(T));
      z[row] = load_unaligned<T>(data + row * stride + 2 * sizeof(T));
    }
  });
  for (int axis = 0; axis < 3 && !is_done; ++axis) {
    load_reals_into<kTarget>(cloud.points[axis], cloud.count, axes[axis]);
  }
}

template <>
void store_points_from<kTarget>(const ConstAxes& axes, size_t count, const Cloud& cloud) {
  const bool is_done = with_packed_points(cloud, [&](auto zero, auto stride) {
    using T = decltype(zero);
    std::byte* data = cloud.points[0].data;
    const size_t rows = count;
    const auto [x, y, z] = axes;
    SGPC_INDEPENDENT
    for (size_t row = 0; row < rows; ++row) {
      store_unaligned(data + row * stride, T(x[row]));
      store_unaligned(data + row * stride + sizeof(T), T(y[row]));
      store_unaligned(data + row * stride + 2 * sizeof(T), T(z[row]));
    }
  });
  if (is_done) return;
  with_number_type(cloud.point_type(), [&](auto zero) {
    using T = decltype(zero);
    for (int axis = 0; axis < 3; ++axis) {
      store_all<T>(axes[axis], count, cloud.points[axis], [](double value) { return nearest<T>(value); });
    }
  });
}

template <>
void round_axis<kTarget>(double* values, size_t count, const Cloud& cloud, int axis) {
  if (cloud.point_type() != NumberType::f64) {
    with_number_type(cloud.point_type(), [=](auto zero) {
      for (size_t row = 0; row < count; ++row) values[row] = double(nearest<decltype(zero)>(values[row]));
    });
  } else if (cloud.grid) {
    const double scale = cloud.grid->scale[axis];
    const double offset = cloud.grid->offset[axis];
    for (size_t row = 0; row < count; ++row) {
      values[row] = std::nearbyint((values[row] - offset) / scale) * scale + offset;
    }
  }
}

template <>
void mark_valid_rows<kTarget>(const ConstAxes& axes, size_t count, bool zeros_are_missed, uint8_t* valid) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const auto [x, y, z] = axes;
  const int keeps_zeros = !zeros_are_missed;
  SGPC_INDEPENDENT
  for (size_t row = 0; row < count; ++row) {
    const int is_finite =
        int(std::abs(x[row]) <= kLargest) & int(std::abs(y[row]) <= kLargest) & int(std::abs(z[row]) <= kLargest);
    valid[row] = is_finite & (keeps_zeros | int(x[row] != 0) | int(y[row] != 0) | int(z[row] != 0));
  }
}

template <>
std::array<double, 2> span_of_valid<kTarget>(const double* values, const uint8_t* valid, size_t count) {
  // As integers that are ordered like the floats, since a compiler may only reorder those. Twice gives the bits back.
  const auto flipped = [](int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); };
  constexpr int64_t kInfinity = 0x7FF0000000000000;
  int64_t least = kInfinity;
  int64_t greatest = ~kInfinity;
  for (size_t row = 0; row < count; ++row) {
    const int64_t key = flipped(load_unaligned<int64_t>(values + row));
    const int64_t mask = -int64_t(valid[row]);
    least = std::min(least, (key & mask) | (kInfinity & ~mask));
    greatest = std::max(greatest, (key & mask) | (~kInfinity & ~mask));
  }
  const int64_t bits[] = {flipped(least), flipped(greatest)};
  return load_unaligned<std::array<double, 2>>(bits);
}

}  // namespace sgpc
