#include "graph/lattice.hpp"

namespace sgpc::graph {
namespace {

constexpr size_t kSampleSize = 1000;
constexpr size_t kLeastSample = 100;          // With fewer valid points, all rows are looked at.
constexpr size_t kTailShare = 20;             // One point in so many at each end of an axis may be a far outlier.
constexpr double kLeastMetresPerUnit = 1e-3;  // A degree of longitude, at a pole.
constexpr double kLongestSide = 1e300;

// The reach is some spacings of the points, or a share of a small scene's longest side if that is more.
constexpr double kSpacingsPerReach = 4;
constexpr double kReachesPerSide = 30;
constexpr double kLeastReachesPerSide = 16;

constexpr int kStepBits = 3;     // Significant bits of a step.
constexpr int kOriginShift = 7;  // The origin is a multiple of about 2^this steps.

// Odd, to visit every laser of a scan in firing order.
size_t stride_for(size_t count) { return count / kSampleSize | 1; }

Points valid_points(const Cloud& cloud, size_t stride, bool zeros_are_missed) {
  Cloud rows;
  rows.count = (cloud.count + stride - 1) / stride;
  rows.points = cloud.points;
  for (Channel& channel : rows.points) channel.stride *= ptrdiff_t(stride);
  Points points = load_points(rows);
  const Array<uint8_t> is_valid = valid_rows(points, zeros_are_missed);
  for (Array<double>& axis : points.axes) {
    size_t kept = 0;
    for (size_t row = 0; row < rows.count; ++row) {
      axis[kept] = axis[row];
      kept += is_valid[row];
    }
    axis.resize(kept);
  }
  return points;
}

// The middle of the values, and how far they spread without their tails.
struct Spread {
  double middle = 0;
  double size = 0;
};

Spread spread_of(Array<double>& values) {
  if (values.empty()) return {};
  const auto low = values.begin() + values.size() / kTailShare;
  const auto middle = values.begin() + values.size() / 2;
  const auto high = values.end() - 1 - values.size() / kTailShare;
  std::nth_element(values.begin(), middle, values.end());
  const double median = *middle;
  std::nth_element(values.begin(), low, middle);
  std::nth_element(middle, high, values.end());
  return {median, *high - *low};
}

int exponent_of(double value) { return std::ilogb(value) + 1; }

// Towards zero, to a multiple of 2^exponent.
double rounded(double value, int exponent) { return value - std::fmod(value, std::ldexp(1., exponent)); }

// In metres.
double choose_reach(Vec3 sides, double count) {
  std::sort(sides.begin(), sides.end());
  const double longest = sides[2];
  const double spacing = std::max(std::sqrt(longest / count) * std::sqrt(sides[1]), longest / count);
  const double wanted = std::max(kSpacingsPerReach * spacing, std::min(kStreetReach, longest / kReachesPerSide));
  const double reach = std::min(wanted, longest / kLeastReachesPerSide);
  return reach > 0 ? reach : kStreetReach;
}

}  // namespace

Sample sample_points(const Cloud& cloud, bool zeros_are_missed) {
  size_t stride = stride_for(cloud.count);
  Points points = valid_points(cloud, stride, zeros_are_missed);
  if (stride > 1 && points.size() < kLeastSample) {
    const Points all = valid_points(cloud, 1, zeros_are_missed);
    stride = stride_for(all.size());
    points = {};
    for (size_t row = 0; row < all.size(); row += stride) {
      for (size_t a = 0; a < 3; ++a) points.axes[a].push_back(all.axes[a][row]);
    }
  }
  const size_t valid_count = points.size() * stride;
  return {std::move(points), valid_count};
}

Lattice choose_lattice(const Cloud& cloud, bool zeros_are_missed) {
  Sample sample = sample_points(cloud, zeros_are_missed);
  Vec3 metres = metres_per_unit(cloud);
  Vec3 middle;
  Vec3 sides;
  for (size_t a = 0; a < 3; ++a) {
    const Spread spread = spread_of(sample.points.axes[a]);
    metres[a] = std::max(metres[a], kLeastMetresPerUnit);
    middle[a] = spread.middle;
    sides[a] = std::min(spread.size * metres[a], kLongestSide);
  }
  const double reach = choose_reach(sides, double(std::max<size_t>(sample.valid_count, 1)));
  const double limit = std::ldexp(1., kMaxStepExponent);
  Lattice lattice;
  for (size_t a = 0; a < 3; ++a) {
    const double wanted = std::clamp(reach / kReach / metres[a], 1 / limit, limit / 2);
    lattice.step[a] = rounded(wanted, exponent_of(wanted) - kStepBits);
    lattice.origin[a] = rounded(middle[a], exponent_of(lattice.step[a]) + kOriginShift);
  }
  return lattice;
}

}  // namespace sgpc::graph
