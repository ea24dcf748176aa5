// A cloud's coordinates as float64, and what can be told from them.

#include <algorithm>
#include <cmath>

#include "cloud/cloud.hpp"
#include "cloud/loops.hpp"
#include "cloud/numbers.hpp"

namespace sgpc {
namespace {

constexpr size_t kResolutionSample = 128;                               // Rows.
constexpr double kMetresPerUnit[] = {1, 0.3048, 1200. / 3937, 111320};  // A degree along a meridian.

// The bits of the fraction, and the least normal exponent, of float16, float32 and float64.
constexpr std::pair<int, int> kFloatFormats[] = {{10, -14}, {23, -126}, {52, -1022}};

ConstAxes axes_of(const Points& points) {
  return {points.axes[0].data(), points.axes[1].data(), points.axes[2].data()};
}

double coordinate(const Cloud& cloud, size_t row, int axis) {
  const Channel& channel = cloud.points[axis];
  const std::byte* address = channel.data + ptrdiff_t(row) * channel.stride;
  return with_number_type(channel.type, [=](auto zero) { return double(load_unaligned<decltype(zero)>(address)); });
}

// By its series, since no two maths libraries round alike. Latitudes end at 90 degrees.
double cosine_of_latitude(double degrees) {
  const double radians = std::min(std::abs(degrees), 90.) * (3.141592653589793 / 180);
  double sum = 1;
  for (int power = 22; power > 0; power -= 2) sum = 1 - sum * radians * radians / (power * (power - 1));
  return std::max(sum, 0x1p-54);
}

template <class T>
int count_up_to_two_zero_rows(const Cloud& cloud) {
  int found = 0;
  const auto [x, y, z] = cloud.points;
  const auto is_zero = [](const Channel& channel, ptrdiff_t row) {
    return double(load_unaligned<T>(channel.data + row * channel.stride)) == 0;
  };
  for (ptrdiff_t row = 0; row < ptrdiff_t(cloud.count); ++row) {
    if (is_zero(x, row) && is_zero(y, row) && is_zero(z, row) && ++found == 2) break;
  }
  return found;
}

}  // namespace

Array<int32_t> spread_rows(size_t count, size_t wanted) {
  constexpr uint64_t kGoldenStep = 40503;  // 2^16 over the golden ratio.
  Array<int32_t> rows(std::min(count, wanted));
  const double spacing = count <= wanted ? 1 : double(count) / double(wanted);
  for (size_t i = 0; i < rows.size(); ++i) {
    const double jitter = count <= wanted ? 0 : double(i * kGoldenStep & 0xFFFF) / 0x10000;
    rows[i] = int32_t((double(i) + jitter) * spacing);
  }
  return rows;
}

Points load_points(const Cloud& cloud) {
  Points points;
  for (Array<double>& axis : points.axes) axis.resize(cloud.count);
  if (cloud.count) {
    SGPC_DISPATCH(load_points_into)(cloud, {points.axes[0].data(), points.axes[1].data(), points.axes[2].data()});
  }
  return points;
}

void round_to_storable(Points& points, const Cloud& cloud) {
  for (int axis = 0; axis < 3; ++axis) SGPC_DISPATCH(round_axis)(points.axes[axis].data(), points.size(), cloud, axis);
}

void store_points(const Points& points, const Cloud& cloud) {
  if (points.size()) SGPC_DISPATCH(store_points_from)(axes_of(points), points.size(), cloud);
}

double resolution(const Points& points, const Cloud& cloud) {
  const NumberType type = cloud.point_type();
  if (cloud.grid && type == NumberType::f64) {
    const auto& [x, y, z] = cloud.grid->scale;
    return std::max({std::abs(x), std::abs(y), std::abs(z)});
  }
  if (!is_float(type)) return 1;
  std::vector<double> sizes;
  for (const int32_t row : spread_rows(points.size(), kResolutionSample)) {
    const double size =
        std::max({std::abs(points.axes[0][row]), std::abs(points.axes[1][row]), std::abs(points.axes[2][row])});
    if (std::isfinite(size)) sizes.push_back(size);
  }
  std::sort(sizes.begin(), sizes.end());
  const double usual = sizes.empty() ? 0 : sizes[sizes.size() * 9 / 10];
  const auto [fraction_bits, least_exponent] = kFloatFormats[int(type) - int(NumberType::f16)];
  return std::ldexp(1., (usual > 0 ? std::max(std::ilogb(usual), least_exponent) : least_exponent) - fraction_bits);
}

std::array<double, 3> metres_per_unit(const Cloud& cloud) {
  const double metres = kMetresPerUnit[int(cloud.unit)];
  if (cloud.unit != Unit::degrees) return {metres, metres, metres};
  for (size_t row = 0; row < cloud.count; ++row) {
    const double x = coordinate(cloud, row, 0);
    const double y = coordinate(cloud, row, 1);
    const double z = coordinate(cloud, row, 2);
    const bool is_finite = std::isfinite(x) && std::isfinite(y) && std::isfinite(z);
    if (is_finite && (x != 0 || y != 0 || z != 0)) return {metres * cosine_of_latitude(y), metres, 1};
  }
  return {metres, metres, 1};
}

bool may_have_missed_zeros(const Cloud& cloud) {
  return is_float(cloud.point_type()) && !cloud.grid && cloud.unit == Unit::metres;
}

int count_zero_rows(const Cloud& cloud) {
  return with_number_type(cloud.point_type(),
                          [&](auto zero) { return count_up_to_two_zero_rows<decltype(zero)>(cloud); });
}

bool zeros_are_missed(const Cloud& cloud) {
  if (!may_have_missed_zeros(cloud)) return false;
  return cloud.known_zeros_are_missed ? *cloud.known_zeros_are_missed : count_zero_rows(cloud) != 1;
}

Array<uint8_t> valid_rows(const Points& points, bool zeros_are_missed) {
  Array<uint8_t> valid(points.size());
  SGPC_DISPATCH(mark_valid_rows)(axes_of(points), points.size(), zeros_are_missed, valid.data());
  return valid;
}

std::optional<std::array<double, 6>> valid_bounds(const Points& points, const Array<uint8_t>& valid) {
  std::array<double, 6> bounds;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [least, greatest] = SGPC_DISPATCH(span_of_valid)(points.axes[axis].data(), valid.data(), valid.size());
    if (least > greatest) return std::nullopt;
    bounds[axis] = least;
    bounds[axis + 3] = greatest;
  }
  return bounds;
}

}  // namespace sgpc
