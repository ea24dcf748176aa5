// Oriented boxes, in double precision and with no libm beyond sqrt, so that every machine fits the same box.
//
//   Moments moments;  for each point: moments.add(point);
//   Span span(moments.mean(), principal_axes(moments));  for each point: span.add(point);
//   Box box = span.box();
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "util/portable.hpp"

namespace sgpc::geometry {

struct Vec3 {
  double x = 0, y = 0, z = 0;

  template <class T>
  SGPC_HOST_DEVICE static Vec3 from(const T* xyz) {
    return {double(xyz[0]), double(xyz[1]), double(xyz[2])};
  }
  template <class T>
  SGPC_HOST_DEVICE void store(T* xyz) const {
    xyz[0] = T(x);
    xyz[1] = T(y);
    xyz[2] = T(z);
  }
};

SGPC_HOST_DEVICE inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
SGPC_HOST_DEVICE inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
SGPC_HOST_DEVICE inline Vec3 operator*(Vec3 a, double s) { return {a.x * s, a.y * s, a.z * s}; }
SGPC_HOST_DEVICE inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
SGPC_HOST_DEVICE inline Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
SGPC_HOST_DEVICE inline Vec3 lowest(Vec3 a, Vec3 b) {
  return {b.x < a.x ? b.x : a.x, b.y < a.y ? b.y : a.y, b.z < a.z ? b.z : a.z};
}
SGPC_HOST_DEVICE inline Vec3 highest(Vec3 a, Vec3 b) {
  return {b.x > a.x ? b.x : a.x, b.y > a.y ? b.y : a.y, b.z > a.z ? b.z : a.z};
}
SGPC_HOST_DEVICE inline Vec3 absolute(Vec3 a) { return {fabs(a.x), fabs(a.y), fabs(a.z)}; }

// A box's three unit axes: the columns of its rotation matrix.
struct Axes {
  Vec3 u{1, 0, 0}, v{0, 1, 0}, w{0, 0, 1};

  SGPC_HOST_DEVICE Vec3 to_local(Vec3 offset) const { return {dot(u, offset), dot(v, offset), dot(w, offset)}; }
  SGPC_HOST_DEVICE Vec3 to_world(Vec3 local) const { return u * local.x + v * local.y + w * local.z; }
  SGPC_HOST_DEVICE Axes transposed() const { return {{u.x, v.x, w.x}, {u.y, v.y, w.y}, {u.z, v.z, w.z}}; }
};

struct Box {
  Vec3 center, extent;  // The extent is whole side lengths.
  Axes axes;

  SGPC_HOST_DEVICE Vec3 to_local(Vec3 point) const { return axes.to_local(point - center); }

  // Faces included. False for a point that is not finite.
  SGPC_HOST_DEVICE bool contains(Vec3 point) const {
    const Vec3 reach = absolute(to_local(point)) * 2;
    return (reach.x <= extent.x) & (reach.y <= extent.y) & (reach.z <= extent.z);
  }

  // Half the sides of the axis-aligned box around this one.
  SGPC_HOST_DEVICE Vec3 reach() const {
    return Axes{absolute(axes.u), absolute(axes.v), absolute(axes.w)}.to_world(extent * 0.5);
  }
};

// Sums for a mean and a covariance, taken about the first point so that UTM coordinates lose nothing.
struct Moments {
  int64_t count = 0;
  Vec3 origin, sum;
  Vec3 products[3];

  SGPC_HOST_DEVICE void add(Vec3 point) {
    if (count++ == 0) origin = point;
    const Vec3 d = point - origin;
    sum = sum + d;
    add_products(d, d);
  }

  SGPC_HOST_DEVICE void merge(const Moments& other) {
    if (other.count == 0) return;
    if (count == 0) origin = other.origin;
    const Vec3 shift = other.origin - origin;
    const Vec3 shifted_sum = other.sum + shift * double(other.count);
    for (int row = 0; row < 3; ++row) products[row] = products[row] + other.products[row];
    add_products(shift, shifted_sum);
    add_products(other.sum, shift);
    sum = sum + shifted_sum;
    count += other.count;
  }

  SGPC_HOST_DEVICE Vec3 mean() const { return count ? origin + sum * (1.0 / double(count)) : origin; }

  SGPC_HOST_DEVICE void covariance(double (&matrix)[3][3]) const {
    const double share = count ? 1.0 / double(count) : 0.0;
    const Vec3 m = sum * share;
    (products[0] * share - m * m.x).store(matrix[0]);
    (products[1] * share - m * m.y).store(matrix[1]);
    (products[2] * share - m * m.z).store(matrix[2]);
  }

 private:
  SGPC_HOST_DEVICE void add_products(Vec3 a, Vec3 b) {
    products[0] = products[0] + b * a.x;
    products[1] = products[1] + b * a.y;
    products[2] = products[2] + b * a.z;
  }
};

// One step of Jacobi's method: turns axes p and q until the covariance between them is zero.
SGPC_HOST_DEVICE inline void decorrelate(double (&matrix)[3][3], Vec3 (&axes)[3], int p, int q) {
  const double coupling = matrix[p][q];
  if (!(fabs(coupling) > DBL_EPSILON * (fabs(matrix[p][p]) + fabs(matrix[q][q])))) return;
  const double ratio = (matrix[q][q] - matrix[p][p]) / (2 * coupling);
  const double tangent = (ratio < 0 ? -1 : 1) / (fabs(ratio) + sqrt(ratio * ratio + 1));
  const double cosine = 1 / sqrt(tangent * tangent + 1);
  const double sine = tangent * cosine;
  const int r = 3 - p - q;
  const double with_p = matrix[r][p];
  const double with_q = matrix[r][q];
  matrix[p][p] -= tangent * coupling;
  matrix[q][q] += tangent * coupling;
  matrix[p][q] = matrix[q][p] = 0;
  matrix[r][p] = matrix[p][r] = cosine * with_p - sine * with_q;
  matrix[r][q] = matrix[q][r] = sine * with_p + cosine * with_q;
  const Vec3 old_p = axes[p];
  axes[p] = old_p * cosine - axes[q] * sine;
  axes[q] = old_p * sine + axes[q] * cosine;
}

// Right-handed axes by falling variance, with u.x >= 0 and w.z >= 0. So w is the normal of a plane.
SGPC_HOST_DEVICE inline Axes principal_axes(const Moments& moments) {
  double matrix[3][3];
  moments.covariance(matrix);
  Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int sweep = 0; sweep < 6; ++sweep) {
    decorrelate(matrix, axes, 0, 1);
    decorrelate(matrix, axes, 0, 2);
    decorrelate(matrix, axes, 1, 2);
  }
  int most = 0;
  int least = 2;
  for (int axis = 0; axis < 3; ++axis) {
    if (matrix[axis][axis] > matrix[most][most]) most = axis;
    if (matrix[axis][axis] < matrix[least][least]) least = axis;
  }
  const Vec3 u = axes[most] * (axes[most].x < 0 ? -1 : 1);
  const Vec3 w = axes[least] * (axes[least].z < 0 ? -1 : 1);
  return {u, cross(w, u), w};
}

// Right-handed axes with w straight up and u along the widest horizontal spread, u.x >= 0.
SGPC_HOST_DEVICE inline Axes upright_axes(const Moments& moments) {
  double matrix[3][3];
  moments.covariance(matrix);
  Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  decorrelate(matrix, axes, 0, 1);
  const Vec3 widest = axes[matrix[1][1] > matrix[0][0]];
  const Vec3 u = widest * (widest.x < 0 ? -1 : 1);
  return {u, cross(axes[2], u), axes[2]};
}

// The smallest box with given axes around the points added. `origin` is any point near them.
struct Span {
  Vec3 origin;
  Axes axes;
  Vec3 low{DBL_MAX, DBL_MAX, DBL_MAX}, high{-DBL_MAX, -DBL_MAX, -DBL_MAX};

  Span() = default;
  SGPC_HOST_DEVICE Span(Vec3 origin, const Axes& axes) : origin(origin), axes(axes) {}

  SGPC_HOST_DEVICE void add(Vec3 point) {
    const Vec3 local = axes.to_local(point - origin);
    low = lowest(low, local);
    high = highest(high, local);
  }

  // `other` has the same origin and axes.
  SGPC_HOST_DEVICE void merge(const Span& other) {
    low = lowest(low, other.low);
    high = highest(high, other.high);
  }

  // Wider by the rounding error, so that it contains every point added.
  SGPC_HOST_DEVICE Box box() const {
    if (low.x > high.x) return {origin, {}, axes};
    const Vec3 center = origin + axes.to_world((low + high) * 0.5);
    const double margin = 16 * DBL_EPSILON * dot(absolute(center) + absolute(low) + absolute(high), {1, 1, 1});
    return {center, high - low + Vec3{margin, margin, margin}, axes};
  }
};

}  // namespace sgpc::geometry
