#include "graph/shapes.hpp"

#include <random>

#include "geometry/box.hpp"

namespace sgpc::graph {
namespace {

using Matrix = std::array<Vec3, 3>;

constexpr size_t kSampleSize = 128;  // Voxels that a fit looks at.
constexpr size_t kMinPlaneVoxels = 40;
constexpr size_t kMaxPlanes = 6;
constexpr int kPlaneTrials = 40;
constexpr double kOnPlane = 0.25 * kReach;    // A voxel this close supports a plane,
constexpr double kNearPlane = 0.75 * kReach;  // and one this close goes with it.
constexpr double kMinPlaneShare = 0.3;        // Of the voxels that are left, for one plane.
constexpr double kMinPlanarShare = 0.8;       // Of a region's voxels, for all its planes.

// A yaw is the z of a rotation. The search takes coarse ones first, and then halves its stride.
constexpr int64_t kEighthTurn = 53;  // kRotationUnit * tan(22.5 degrees). A box's symmetry makes more needless.
constexpr int64_t kCoarseStride = 16;
constexpr double kNarrowestRotated = 1.5 * kReach;  // The yaw of a narrower region tells nothing.
constexpr double kNarrowestFine = 12 * kReach;      // A narrower region gets only even yaws.
constexpr double kAreaCost = 0.002;                 // Of a box's ground area, against a point's distance from a side.
constexpr double kTiltGain = 0.5;  // A tilted box costs more bits, so it must have this share of the volume or less.
constexpr double kPadding = kReach / 2;  // On each side's length, so that flat boxes have volumes to compare.

Vec3 minus(const Vec3& a, const Vec3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vec3 unit(const Vec3& v) {
  const double length = std::sqrt(dot(v, v));
  return length > 1e-30 ? Vec3{v[0] / length, v[1] / length, v[2] / length} : Vec3{1, 0, 0};
}

struct Spread {
  explicit Spread(const std::vector<Vec3>& points) {
    geometry::Moments moments;
    for (const Vec3& p : points) moments.add(geometry::Vec3::from(p.data()));
    const geometry::Axes principal = principal_axes(moments);
    moments.mean().store(mean.data());
    principal.u.store(axis.data());
    principal.w.store(normal.data());
  }
  Vec3 mean, axis, normal;
};

struct Plane {
  double distance(const Vec3& p) const { return std::abs(dot(minus(p, point), normal)); }
  Vec3 point, normal;
};

std::vector<Vec3> middles(const Region& region) {
  std::vector<Vec3> points;
  region.sample(kSampleSize, [&](const Voxel& voxel) { points.push_back(voxel.middle()); });
  return points;
}

// RANSAC, then least squares. False if no plane holds enough of the points.
bool find_plane(const std::vector<Vec3>& points, Plane& best) {
  std::minstd_rand random;
  std::ptrdiff_t most = 0;
  for (int trial = 0; trial < kPlaneTrials; ++trial) {
    Matrix picks;
    for (Vec3& pick : picks) pick = points[random() % points.size()];
    const Plane plane{picks[0], unit(cross(minus(picks[1], picks[0]), minus(picks[2], picks[0])))};
    const auto count =
        std::count_if(points.begin(), points.end(), [&](auto& p) { return plane.distance(p) < kOnPlane; });
    if (count <= most) continue;
    most = count;
    best = plane;
  }
  if (double(most) < kMinPlaneShare * double(points.size())) return false;
  std::vector<Vec3> inliers;
  for (const Vec3& p : points) {
    if (best.distance(p) < kOnPlane) inliers.push_back(p);
  }
  const Spread spread(inliers);
  best = {spread.mean, spread.normal};
  return true;
}

Bounds<double> bounds_along(const Axes& axes, const std::vector<Vec3>& points) {
  Bounds<double> bounds;
  for (const Vec3& p : points) bounds.add(axes.along(p));
  return bounds;
}

// The yaw that brings the points closest to the sides. The least area would put a car's visible sides on a diagonal.
Int3 upright_rotation(const std::vector<Vec3>& points, int64_t finest_stride) {
  int64_t best = 0;
  double least = INFINITY;
  const auto attempt = [&](int64_t yaw) {
    const Axes axes({0, 0, yaw});
    const Bounds<double> box = bounds_along(axes, points);
    double cost = kAreaCost * double(points.size()) * box.size(0) * box.size(1);
    for (const Vec3& point : points) {
      const Vec3 p = axes.along(point);
      cost += std::min({p[0] - box.low[0], box.high[0] - p[0], p[1] - box.low[1], box.high[1] - p[1]});
    }
    if (cost >= least) return;
    least = cost;
    best = yaw;
  };
  for (int64_t yaw = -3 * kCoarseStride; yaw <= kEighthTurn; yaw += kCoarseStride) attempt(yaw);
  for (int64_t stride = kCoarseStride / 2; stride >= finest_stride; stride /= 2) {
    for (int64_t yaw : {best - stride, best + stride}) {
      if (std::abs(yaw) <= kEighthTurn + finest_stride) attempt(yaw);
    }
  }
  return {0, 0, best};
}

// The smallest rotation that has one axis along `direction`, and another level.
Int3 rotation_towards(const Vec3& direction) {
  const Vec3 level = unit(cross({0, 0, 1}, direction));
  Matrix axes = {direction, level, cross(direction, level)};
  for (size_t a : {2, 1, 0}) {
    const auto nearer = [a](const Vec3& p, const Vec3& q) { return std::abs(p[a]) < std::abs(q[a]); };
    std::swap(axes[a], *std::max_element(axes.begin(), axes.begin() + a + 1, nearer));
    if (axes[a][a] < 0) axes[a] = minus({}, axes[a]);
  }
  axes[0] = cross(axes[1], axes[2]);
  const double scale = kRotationUnit / std::max(1 + axes[0][0] + axes[1][1] + axes[2][2], 1.0);
  const auto part = [&](size_t i, size_t j) {
    return std::clamp<int64_t>(std::llround(scale * (axes[i][j] - axes[j][i])), -kRotationUnit, kRotationUnit);
  };
  return {part(1, 2), part(2, 0), part(0, 1)};
}

double volume(const Int3& rotation, const std::vector<Vec3>& points) {
  const Bounds<double> box = bounds_along(Axes(rotation), points);
  return (box.size(0) + kPadding) * (box.size(1) + kPadding) * (box.size(2) + kPadding);
}

}  // namespace

std::vector<Region> split_into_planes(const Region& region) {
  std::vector<Region> parts;
  Region rest = region;
  size_t on_planes = 0;
  Plane plane = {};
  while (parts.size() < kMaxPlanes && rest.voxels.size() >= kMinPlaneVoxels && find_plane(middles(rest), plane)) {
    Region near, far;
    size_t on_plane = 0;
    for (const Voxel* voxel : rest.voxels) {
      const double distance = plane.distance(voxel->middle());
      (distance < kNearPlane ? near : far).add(*voxel);
      on_plane += distance < kOnPlane;
    }
    const bool is_thin = 3 * on_plane >= 2 * near.voxels.size();  // A slice through a bush is not.
    if (on_plane < kMinPlaneVoxels || !is_thin) break;
    on_planes += near.voxels.size();
    parts.push_back(std::move(near));
    rest = std::move(far);
  }
  if (parts.size() < 2 || double(on_planes) < kMinPlanarShare * double(region.voxels.size())) return {};
  if (!rest.voxels.empty()) parts.push_back(std::move(rest));
  return parts;
}

Int3 fit_rotation(const Region& region, Layer layer) {
  if (region.voxels.size() < 3) return {};
  const std::vector<Vec3> points = middles(region);
  const float width = std::max(region.bounds.size(0), region.bounds.size(1));
  Int3 best = width < kNarrowestRotated ? Int3{} : upright_rotation(points, width < kNarrowestFine ? 2 : 1);
  if (layer == kAgents || layer == kTerrain) return best;
  const Spread spread(points);
  double least = kTiltGain * volume(best, points);
  for (const Int3& rotation : {rotation_towards(spread.normal), rotation_towards(spread.axis)}) {
    const double tilted = volume(rotation, points);
    if (tilted >= least) continue;
    least = tilted;
    best = rotation;
  }
  return best;
}

}  // namespace sgpc::graph
