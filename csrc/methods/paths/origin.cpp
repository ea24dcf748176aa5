// Where a sensor stood, for points that are in a vehicle's frame. A beam is steered smoothly, so all the roughness of
// its points lies along their rays, and those meet at the sensor.

#include "methods/paths/origin.hpp"

#include "fields/sample.hpp"
#include "sensor/algebra.hpp"

namespace sgpc {
namespace {

constexpr size_t kSampleRows = 1024;
constexpr size_t kMostRays = 192;  // The roughest of the sample.
constexpr int kRounds = 8;
constexpr size_t kUsualPercentile = 30;  // Of the distances. Many rays come of noise, and pass nowhere near.
constexpr double kClearlyBetter = 1.15;  // How many times nearer the rays must pass to an origin than to 0.
constexpr double kFarthest = 1 << 28;    // Steps.

struct Ray {
  Vector point, direction;
  double roughness;  // Over the point's range from the cloud's origin.

  double distance_from(const Vector& place) const {
    const Vector apart = point - place;
    return (apart - direction * direction.dot(apart)).length();
  }
};

double usual_distance(const std::vector<Ray>& rays, const Vector& place) {
  std::vector<double> distances;
  for (const Ray& ray : rays) distances.push_back(ray.distance_from(place));
  return quantile(distances, kUsualPercentile) + 1;
}

}  // namespace

Origin find_origin(const LatticePoints& lattice, const Array<int32_t>& lags) {
  const size_t count = lattice[0].size();
  if (count < kSampleRows) return {};
  const auto point = [&](size_t row) {
    return Vector{double(lattice[0][row]), double(lattice[1][row]), double(lattice[2][row])};
  };
  const auto before = [&](size_t row) { return row - std::min<size_t>(lags.empty() ? 1 : lags[row], row); };
  std::vector<Ray> rays;
  for (const uint32_t row : spread_rows(count, kSampleRows)) {
    const size_t second = before(row);
    const size_t first = before(second);
    if (second == row || first == second) continue;
    const Vector middle = point(second);
    const Vector bend = point(row) + point(first) - middle * 2;
    if (bend.length() > 0) rays.push_back({middle, bend.unit(), bend.length() / (middle.length() + 1)});
  }
  if (rays.size() < kMostRays) return {};
  std::stable_sort(rays.begin(), rays.end(), [](const Ray& a, const Ray& b) { return a.roughness > b.roughness; });
  rays.resize(kMostRays);

  Vector origin;
  for (int round = 0; round < kRounds; ++round) {
    const double usual = usual_distance(rays, origin);
    Crossing crossing;
    for (const Ray& ray : rays)
      crossing.add(ray.point, ray.direction, robust_weight(ray.distance_from(origin) / usual));
    origin = crossing.place();
    if (!(origin.length() < kFarthest)) return {};
  }
  if (kClearlyBetter * usual_distance(rays, origin) > usual_distance(rays, {})) return {};
  return {int32_t(nearest(origin.x)), int32_t(nearest(origin.y)), int32_t(nearest(origin.z))};
}

void move_lattice(LatticePoints& lattice, const Origin& from, const Origin& to) {
  for (int axis = 0; axis < 3 && from != to; ++axis) {
    const uint32_t move = uint32_t(to[axis]) - uint32_t(from[axis]);
    for (int32_t& value : lattice[axis]) value = int32_t(uint32_t(value) + move);
  }
}

}  // namespace sgpc
