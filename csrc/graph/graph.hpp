// The scene graph's loops over points. Lengths are in steps of a lattice that the caller chooses.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sgpc::graph {

using Vec3 = std::array<double, 3>;
using Int3 = std::array<int64_t, 3>;

enum Layer : int64_t { kUnknownLayer, kTerrain, kInfrastructure, kObjects, kAgents };

constexpr double kReach = 4;           // Points of a class this close belong together.
constexpr double kMaxSteps = 1 << 30;  // Positions are clamped to this.
constexpr int64_t kTurnUnit = 128;     // The real part of a node's quaternion.

inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// Labelled points, and the lattice that they are measured on.
struct Scene {
  const void* points;  // (count, 3)
  bool is_double;
  const int64_t* labels;     // May be null.
  const int64_t* instances;  // May be null; 0 is no instance.
  size_t count;
  Vec3 origin, steps_per_unit;

  // False for a missed shot.
  bool locate(size_t row, Vec3& position) const {
    const auto* wide = static_cast<const double*>(points);
    const auto* narrow = static_cast<const float*>(points);
    Vec3 p;
    for (size_t a = 0; a < 3; ++a) p[a] = is_double ? wide[3 * row + a] : narrow[3 * row + a];
    const bool is_finite = p[0] * 0 + p[1] * 0 + p[2] * 0 == 0;
    if (!is_finite || (p[0] == 0 && p[1] == 0 && p[2] == 0)) return false;
    for (size_t a = 0; a < 3; ++a) {
      position[a] = std::min(std::max((p[a] - origin[a]) * steps_per_unit[a], -kMaxSteps), kMaxSteps);
    }
    return true;
  }
};

// A box's three axes, from the quaternion (kTurnUnit, turn). One exact division each, so the same on every machine.
struct Axes {
  explicit Axes(const Int3& turn) {
    const int64_t w = kTurnUnit, x = turn[0], y = turn[1], z = turn[2];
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
    for (size_t a = 0; a < 3; ++a) low[a] = std::min(low[a], from[a]), high[a] = std::max(high[a], to[a]);
  }
  void add(const Corner& point) { add(point, point); }
  void add(const Bounds& other) { add(other.low, other.high); }
  Real size(size_t axis) const { return high[axis] - low[axis]; }
  Corner low = {INFINITY, INFINITY, INFINITY}, high = {-INFINITY, -INFINITY, -INFINITY};
};

// One row of the table that Python keeps. Rows are sorted by class; a class's remainder follows its other nodes.
struct Node {
  int64_t class_index;   // -1 for row 0, the "other" terrain, which takes every point that no other row does.
  int64_t is_remainder;  // Takes its class's points wherever they lie.
  int64_t stands_on;     // The index of a terrain class, or -1.
  int64_t point_count;
  Int3 turn;
  Int3 low, high;  // Along the box's own axes, from the lattice's origin.
};

struct FitOptions {
  double margin;     // Added to every side of a box.
  size_t max_boxes;  // Remainders not counted.
  bool may_turn;
};

// The distinct labels, each with its number of rows.
std::vector<std::array<int64_t, 2>> count_labels(const int64_t* labels, size_t count);

// Replaces each kUnknownLayer in `layers`, which has one entry for each of `classes`, by what its shape suggests.
void guess_layers(const Scene& scene, const std::vector<int64_t>& classes, std::vector<int64_t>& layers);

// Nodes whose boxes hold their points with room to spare. Also fills in `layers`, as guess_layers does.
std::vector<Node> fit_nodes(const Scene& scene, const std::vector<int64_t>& classes, std::vector<int64_t>& layers,
                            const FitOptions& options);

// Writes each point's row plus one, or -1 for a missed shot. Counts each row's points, and shrinks its box to them.
void assign_points(const Scene& scene, const std::vector<int64_t>& classes, std::vector<Node>& nodes, int32_t* node_ids,
                   int threads);

}  // namespace sgpc::graph
