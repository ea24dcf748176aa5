// Vectors of three, and small least-squares problems.
#pragma once

#include <array>
#include <cmath>

#include "cloud/cloud.hpp"
#include "util/portable.hpp"

namespace sgpc {

template <class Real>
struct Triple {
  Real x = 0, y = 0, z = 0;

  SGPC_INLINE Triple operator+(const Triple& other) const { return {x + other.x, y + other.y, z + other.z}; }
  SGPC_INLINE Triple operator-(const Triple& other) const { return {x - other.x, y - other.y, z - other.z}; }
  SGPC_INLINE Triple operator*(Real factor) const { return {x * factor, y * factor, z * factor}; }
  SGPC_INLINE Real dot(const Triple& other) const { return x * other.x + y * other.y + z * other.z; }
  SGPC_INLINE Real length() const { return std::sqrt(dot(*this)); }
  SGPC_INLINE Triple unit() const { return *this * (1 / (length() + Real(1e-30))); }

  template <class Other>
  SGPC_INLINE Triple<Other> as() const {
    return {Other(x), Other(y), Other(z)};
  }
};

using Vector = Triple<double>;

inline Vector point_at(const Points& points, size_t row) {
  return {points.axes[0][row], points.axes[1][row], points.axes[2][row]};
}

// The normal equations of a weighted linear fit.
template <int kUnknowns>
struct LeastSquares {
  using Row = std::array<double, kUnknowns>;

  // Asks that `slopes` times the unknowns be `value`.
  void add(const Row& slopes, double value, double weight) {
    for (int i = 0; i < kUnknowns; ++i) {
      const double weighted = weight * slopes[i];
      for (int j = i; j < kUnknowns; ++j) normal[i][j] += weighted * slopes[j];
      right[i] += weighted * value;
    }
  }

  // An unknown that nothing was asked of is 0.
  Row solve() const {
    std::array<Row, kUnknowns> upper = normal;
    Row solution = right;
    for (int i = 0; i < kUnknowns; ++i) {
      upper[i][i] = upper[i][i] > 1e-14 * normal[i][i] ? 1 / upper[i][i] : 0;
      for (int j = i + 1; j < kUnknowns; ++j) {
        const double factor = upper[i][j] * upper[i][i];
        for (int k = j; k < kUnknowns; ++k) upper[j][k] -= factor * upper[i][k];
        solution[j] -= factor * solution[i];
      }
    }
    for (int i = kUnknowns - 1; i >= 0; --i) {
      for (int j = i + 1; j < kUnknowns; ++j) solution[i] -= upper[i][j] * solution[j];
      solution[i] *= upper[i][i];
    }
    return solution;
  }

  std::array<Row, kUnknowns> normal{};  // Its upper half.
  Row right{};
};

// The place that some lines pass closest to.
class Crossing {
 public:
  // `direction` has length 1.
  void add(const Vector& point, const Vector& direction, double weight) {
    for (const Vector& axis : {Vector{1, 0, 0}, Vector{0, 1, 0}, Vector{0, 0, 1}}) {
      const Vector across = axis - direction * direction.dot(axis);
      fit_.add({across.x, across.y, across.z}, across.dot(point), weight);
    }
  }

  Vector place() const {
    const auto [x, y, z] = fit_.solve();
    return {x, y, z};
  }

 private:
  LeastSquares<3> fit_;
};

// The weight of a miss that is `ratio` times the usual one, in a fit that should not follow outliers.
template <class Real>
SGPC_INLINE Real robust_weight(Real ratio) {
  const Real spread = 1 + ratio * ratio;
  return 1 / (spread * spread);
}

}  // namespace sgpc
