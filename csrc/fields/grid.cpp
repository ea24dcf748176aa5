#include "fields/grid.hpp"

#include <limits>
#include <numeric>
#include <optional>

#include "cloud/bound.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

// Floats are often whole numbers over one of these: decimals, and 8-bit or 16-bit values scaled to 1.
constexpr double kDivisors[] = {1, 10, 100, 255, 1e3, 1e4, 65535, 1e5, 1e6, 1e7, 1e8, 1e9};
constexpr int kOwnDivisor = std::size(kDivisors);
constexpr double kDivisorRange = 1e25;  // Either way from 1. It keeps the grid's values normal in float32.
constexpr double kLeastStep = 4;        // In the floats' own spacing. Any values lie near a finer grid.
constexpr size_t kGridSample = 192;
constexpr size_t kStraysOneIn = 20;  // So many values may be off a grid. They are corrected.

template <class T>
double spacing_at(T value) {
  return double(from_bits<T>(bits_of(std::abs(value)) + 1)) - double(std::abs(value));
}

template <class T>
class GridFinder {
 public:
  // Zeros lie on every grid, so they are left out.
  GridFinder(const Channel& values, size_t count) {
    for (const size_t row : spread_rows(count, kGridSample)) {
      const T value = load_unaligned<T>(values.data + ptrdiff_t(row) * values.stride);
      if (value != 0 && std::abs(value) < std::numeric_limits<T>::max()) sample_.push_back(value);
    }
  }

  FloatGrid find(double tolerance) const {
    if (sample_.empty()) return tolerance ? for_tolerance(tolerance, 0) : FloatGrid{GridKind::quotient};
    std::vector<T> sizes;
    for (const T value : sample_) sizes.push_back(std::abs(value));
    const double spacing = spacing_at(quantile(sizes, 90));
    const FloatGrid allowed = for_tolerance(tolerance, spacing);
    for (const double divisor : kDivisors) {
      const bool is_finer_than_needed = allowed.kind != GridKind::ordinals && divisor > allowed.divisor;
      if (divisor * kLeastStep * spacing > 1 || is_finer_than_needed) break;
      if (!is_near_grid(divisor)) continue;
      const FloatGrid grid = with_best_arithmetic(divisor);
      // A table of the values needs no corrections.
      if (is_common(count_misses(grid)) && !tolerance && has_few_values()) break;
      return grid;
    }
    if (allowed.kind != GridKind::ordinals) return allowed;
    constexpr double kSingleSpacings = 0x1p29;  // A float32's spacing, in those of float64.
    const FloatGrid singles{GridKind::singles};
    const bool are_singles = sizeof(T) == 8 && !is_common(count_misses(singles));
    return are_singles ? fixed_point(kSingleSpacings * spacing, singles) : fixed_point(spacing, {});
  }

 private:
  static FloatGrid for_tolerance(double tolerance, double spacing) {
    const double step = 2 * tolerance * kSafety * kSafety - spacing;  // Leaves room for the cast.
    if (!(step > 2 * spacing && step > 2 / kDivisorRange)) return {};
    return {GridKind::quotient, 1 / std::min(step, kDivisorRange / 2)};
  }

  bool is_common(size_t count) const { return count * kStraysOneIn > sample_.size(); }

  bool is_near_grid(double divisor) const {
    const FloatGrid grid{GridKind::quotient, divisor};
    size_t strays = 0;
    for (const T value : sample_) {
      const T decoded = grid.value_of<T, GridKind::quotient>(grid.number_of<T, GridKind::quotient>(value));
      strays += std::abs(double(decoded) - double(value)) > spacing_at(value);
      if (is_common(strays)) return false;
    }
    return true;
  }

  template <GridKind kKind>
  size_t count_misses(const FloatGrid& grid) const {
    const auto is_missed = [&](T value) { return grid.value_of<T, kKind>(grid.number_of<T, kKind>(value)) != value; };
    return std::count_if(sample_.begin(), sample_.end(), is_missed);
  }

  size_t count_misses(const FloatGrid& grid) const {
    if (grid.kind == GridKind::singles) return count_misses<GridKind::singles>(grid);
    if (grid.kind == GridKind::product) return count_misses<GridKind::product>(grid);
    return count_misses<GridKind::quotient>(grid);
  }

  // A driver may multiply by a step of several units, such as 0.004.
  FloatGrid with_best_arithmetic(double divisor) const {
    FloatGrid best{GridKind::quotient, divisor};
    size_t fewest = count_misses(best);
    if (fewest == 0) return best;
    int64_t common = 0;
    for (const T value : sample_) common = std::gcd(common, best.number_of<T, GridKind::quotient>(value));
    for (const int64_t units : {int64_t{1}, std::max<int64_t>(common, 1)}) {
      const FloatGrid grid{GridKind::product, divisor / double(units)};
      const size_t misses = count_misses(grid);
      if (misses < fewest) best = grid;
      fewest = std::min(fewest, misses);
    }
    return best;
  }

  // Multiples of a power of two, as the differences of large times are. If they are not, `best` stays.
  FloatGrid fixed_point(double spacing, FloatGrid best) const {
    for (double step = kLeastStep * spacing; step > 1 / kDivisorRange && step < 1; step *= 2) {
      const FloatGrid grid{GridKind::quotient, 1 / step};
      if (count_misses(grid) > 0) break;
      best = grid;
    }
    return best;
  }

  bool has_few_values() const { return 2 * distinct(sample_).size() < sample_.size(); }

  std::vector<T> sample_;
};

}  // namespace

FloatGrid choose_grid(const Channel& values, size_t count, double tolerance) {
  if (values.type == NumberType::f32) return GridFinder<float>(values, count).find(tolerance);
  if (values.type == NumberType::f64) return GridFinder<double>(values, count).find(tolerance);
  return {};
}

FloatGrid code_grid(Stream& stream, FloatGrid grid, NumberType type) {
  if (type != NumberType::f32 && type != NumberType::f64) return {};
  const int index = int(std::find(kDivisors, kDivisors + kOwnDivisor, grid.divisor) - kDivisors);
  const int head = stream.uint(4 * index + int(grid.kind), 4 * kOwnDivisor + 3, "a field's grid");
  grid.kind = GridKind(head % 4);
  grid.divisor = head / 4 == kOwnDivisor ? stream.fixed(grid.divisor) : kDivisors[head / 4];
  expect(grid.divisor >= 1 / kDivisorRange && grid.divisor <= kDivisorRange, "a field's grid has no usable step");
  return grid;
}

}  // namespace sgpc
