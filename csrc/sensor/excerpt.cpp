#include "sensor/excerpt.hpp"

#include <numeric>

namespace sgpc {
namespace {

Excerpt take_excerpt(const Cloud& cloud, const Array<int32_t>& rows, int32_t window) {
  Cloud coordinates;
  coordinates.count = cloud.count;
  coordinates.points = cloud.points;
  Excerpt excerpt{load_points(take_rows(coordinates, rows)), {}, window};
  excerpt.valid = valid_rows(excerpt.points, true);
  return excerpt;
}

}  // namespace

Excerpt Excerpt::of_rows(const Cloud& cloud, size_t most) {
  return take_excerpt(cloud, spread_rows(cloud.count, most), 1);
}

Excerpt Excerpt::of_run(const Cloud& cloud, size_t first, int32_t count) {
  Array<int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return take_excerpt(cloud, rows, count);
}

Excerpt Excerpt::of_windows(const Cloud& cloud, size_t windows, int32_t window) {
  Array<int32_t> rows(windows * window);
  auto next = rows.begin();
  for (const int32_t first : spread_rows(cloud.count - window + 1, windows)) {
    std::iota(next, next + window, first);
    next += window;
  }
  return take_excerpt(cloud, rows, window);
}

Rays::Rays(const Excerpt& excerpt, const Vector& origin) : directions(excerpt.size()), ranges(excerpt.size()) {
  for (int32_t row = 0; row < excerpt.size(); ++row) {
    const Vector ray = point_at(excerpt.points, row) - origin;
    ranges[row] = excerpt.valid[row] && ray.length() < 1e30 ? ray.length() : 0;
    if (ranges[row] > 0) directions[row] = ray * (1 / ranges[row]);
  }
}

int32_t Rays::nearest(int32_t first, int32_t end, const Vector& ray, const Vector& other) const {
  int32_t best = -1;
  double least = kWidestBeamStep * kWidestBeamStep;
  for (int32_t row = first; row < end; ++row) {
    const double distance = (directions[row] - ray).dot(directions[row] - ray);
    if (distance >= least || (directions[row] - other).length() < kLeastBeamStep) continue;
    best = row;
    least = distance;
  }
  return best;
}

}  // namespace sgpc
