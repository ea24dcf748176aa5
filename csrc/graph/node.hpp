// A node and its box. Lengths are in steps of the graph's lattice.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "cloud/tolerance.hpp"

namespace sgpc::graph {

using Vec3 = std::array<double, 3>;
using Int3 = std::array<int64_t, 3>;
using Classes = std::vector<WideInteger>;  // Ids. Labels are compared with their low 64 bits.

enum Layer : int64_t { kUnknownLayer, kTerrain, kInfrastructure, kObjects, kAgents };

constexpr double kReach = 4;            // Steps. Points of a class this close belong together.
constexpr double kMaxSteps = 1 << 30;   // Positions are clamped to this.
constexpr int64_t kRotationUnit = 128;  // The real part of a node's quaternion.
constexpr size_t kMaxClasses = 255;     // The points of rarer ones go to the "other" node.
constexpr size_t kMaxBoxes = 4096;      // Remainders not counted.
constexpr int kMaxStepExponent = 990;   // Keeps a step, its inverse and 2^32 steps finite.

inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// In the cloud's unit. The numbers have few significant bits, so that they are cheap to store.
struct Lattice {
  Vec3 origin, step;

  bool is_cubic() const { return step[0] == step[1] && step[1] == step[2]; }
};

// A box's three axes, from the quaternion (kRotationUnit, rotation). One exact division each, so the same on every
// machine.
struct Axes {
  explicit Axes(const Int3& rotation) {
    const int64_t w = kRotationUnit;
    const auto [x, y, z] = rotation;
    const Int3 scaled[3] = {{w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)},
                            {2 * (x * y - w * z), w * w - x * x + y * y - z * z, 2 * (y * z + w * x)},
                            {2 * (x * z + w * y), 2 * (y * z - w * x), w * w - x * x - y * y + z * z}};
    for (size_t i = 0; i < 3; ++i) {
      for (size_t j = 0; j < 3; ++j) axis[i][j] = double(scaled[i][j]) / double(w * w + x * x + y * y + z * z);
    }
  }
  Vec3 along(const Vec3& position) const {
    return {dot(axis[0], position), dot(axis[1], position), dot(axis[2], position)};
  }
  std::array<Vec3, 3> axis;
};

template <class Real>
struct Bounds {
  using Corner = std::array<Real, 3>;
  void add(const Corner& from, const Corner& to) {
    for (size_t a = 0; a < 3; ++a) {
      low[a] = std::min(low[a], from[a]);
      high[a] = std::max(high[a], to[a]);
    }
  }
  void add(const Corner& point) { add(point, point); }
  void add(const Bounds& other) { add(other.low, other.high); }
  Real size(size_t axis) const { return high[axis] - low[axis]; }
  Corner low = {INFINITY, INFINITY, INFINITY};
  Corner high = {-INFINITY, -INFINITY, -INFINITY};
};

// Nodes are sorted by class, and a class's remainder follows its other nodes. Python sees a node as a row of a table.
struct Node {
  int64_t class_index;   // -1 for row 0, the "other" terrain, which takes every point that no other row does.
  int64_t is_remainder;  // Takes its class's points wherever they lie.
  int64_t stands_on;     // The index of a terrain class, or -1.
  int64_t point_count;
  Int3 rotation;   // The imaginary part of its quaternion.
  Int3 low, high;  // Along the box's own axes, from the lattice's origin.

  // Both are still without points and sides.
  static Node box(int64_t class_index, int64_t stands_on = -1, const Int3& rotation = {}) {
    return {class_index, 0, stands_on, 0, rotation, {}, {}};
  }
  static Node remainder(int64_t class_index, const Int3& rotation = {}) {
    return {class_index, 1, -1, 0, rotation, {}, {}};
  }
};

}  // namespace sgpc::graph
