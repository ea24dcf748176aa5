// Two signs tell a scan. A spinning sensor's shots keep to a few elevations, whatever their range. And any range
// sensor steers its beam smoothly, so that all the roughness of its points lies along their rays. A map of frames that
// were taken close together has these signs too, and joined_frames.hpp tells it apart.
#include "sensor/is_scan.hpp"

#include "fields/sample.hpp"
#include "sensor/joined_frames.hpp"
#include "sensor/lasers.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestRows = 128;
constexpr size_t kBandSample = 1024;
constexpr double kInBands = 0.33;  // Of each half of a sample.

constexpr size_t kMostWindows = 40;  // Of consecutive rows.
constexpr size_t kFewestWindows = 24;
constexpr int32_t kLongestLag = 200;  // Rows from a beam's shot to its next.
constexpr int32_t kWindow = 2 * kLongestLag + 32;
constexpr int kTriplesOfWindow = 24;
constexpr int32_t kRowsBetweenTriples = 4;
constexpr int kQuarters = 4;  // Each must have the sign, so that two scans from two places do not pass for one.

constexpr double kRough = 0.05;       // Of the distance between beams: how far a rough point lies off its path.
constexpr double kRoughShare = 0.12;  // Of the triples in each quarter.
constexpr size_t kFewestBends = 12;
constexpr size_t kFewestEdges = 24;
constexpr double kAlongRay = 0.35;  // The sine of the angle between a point's roughness and its ray.
constexpr double kUsuallyAlongRay = 0.22;
constexpr double kClearlyBetter = 1.5;  // How many times smaller one origin must make that angle than another.
constexpr double kOtherPlace = 0.15;    // Of the usual range. A moving sensor gets less far in a turn.
constexpr double kOtherPlaceByEdges = 0.1;

bool are_whole_numbers(const Excerpt& excerpt, const std::vector<int32_t>& rows) {
  return std::all_of(rows.begin(), rows.end(), [&](int32_t row) {
    const auto [x, y, z] = point_at(excerpt.points, row);
    return x == std::floor(x) && y == std::floor(y) && z == std::floor(z);
  });
}

// The middle one of three consecutive shots of a beam, and the direction in which it lies off the others' line.
struct Bend {
  Vector point, roughness;
  double size;  // Of the roughness, over the distance between beams.

  // The sine of the angle between the roughness and the ray from `origin`.
  double off(const Vector& origin) const {
    const double cosine = (point - origin).unit().dot(roughness);
    return std::sqrt(std::max(1 - cosine * cosine, 0.0));
  }
};

double usual_off(const std::vector<Bend>& bends, const Vector& origin) {
  std::vector<double> offs{1};
  for (const Bend& bend : bends) offs.push_back(bend.off(origin));
  return median(offs);
}

// Whether these points were clearly shot from somewhere else, as a map's later scans are.
bool has_other_origin(const std::vector<Bend>& bends, double least_distance) {
  constexpr int kRounds = 6;
  Vector origin;
  for (int round = 0; round < kRounds; ++round) {
    const double usual = 2 * usual_off(bends, origin) + 1e-9;
    Crossing crossing;
    for (const Bend& bend : bends) {
      const Vector ray = bend.point - origin;
      crossing.add(bend.point, bend.roughness, robust_weight(bend.off(origin) / usual) / (ray.dot(ray) + 1e-30));
    }
    origin = crossing.place();
  }
  return origin.length() > least_distance && kClearlyBetter * usual_off(bends, origin) < usual_off(bends, {});
}

// The largest bends are the edges of objects, which point at the sensor most exactly.
std::vector<Bend> edges_among(std::vector<Bend> bends) {
  std::stable_sort(bends.begin(), bends.end(), [](const Bend& a, const Bend& b) { return a.size > b.size; });
  bends.resize(std::max(bends.size() / 4, std::min(bends.size(), kFewestEdges)));
  return bends;
}

// The bends of an excerpt's beams, as seen from an origin.
class Beams {
 public:
  Beams(const Excerpt& excerpt, const Vector& origin) : rays_(excerpt, origin) {
    const int32_t window = excerpt.window;
    const int32_t windows = excerpt.size() / window;
    for (int32_t number = 0; number < windows; ++number) {
      const int quarter = number * kQuarters / windows;
      int32_t row = (number + 1) * window - 1;
      for (int taken = 0; taken < kTriplesOfWindow && row > number * window + window / 4; --row) {
        if (rays_.ranges[row] == 0) continue;
        follow(row, number * window, quarter);
        ++triples_[quarter];
        ++taken;
        row -= kRowsBetweenTriples;
      }
    }
  }

  bool are_rough_along_rays() const {
    Vector axis;
    std::vector<double> ranges;
    std::vector<Bend> all;
    for (const std::vector<Bend>& bends : bends_) all.insert(all.end(), bends.begin(), bends.end());
    if (all.size() < kFewestBends) return false;
    for (const Bend& bend : all) {
      axis = axis + bend.roughness * (bend.roughness.dot(bend.point) < 0 ? -1 : 1);
      ranges.push_back(bend.point.length());
    }
    const double usual_range = median(ranges);
    for (int quarter = 0; quarter < kQuarters; ++quarter) {
      const std::vector<Bend>& bends = bends_[quarter];
      const auto along =
          std::count_if(bends.begin(), bends.end(), [](const Bend& bend) { return bend.off({}) < kAlongRay; });
      if (double(along) < kRoughShare * triples_[quarter]) return false;
      if (has_other_origin(bends, kOtherPlace * usual_range)) return false;
      if (has_other_origin(edges_among(bends), kOtherPlaceByEdges * usual_range)) return false;
    }
    // Terrain far above or below the origin is rough along nearly its rays, but more nearly along one axis.
    const double off_ray = usual_off(all, {});
    return off_ray < kUsuallyAlongRay && kClearlyBetter * off_ray < usual_off(all, axis.unit() * (1e6 * usual_range));
  }

 private:
  // Looks back from the row `last` for two more shots of its beam, no farther than the row `first`.
  void follow(int32_t last, int32_t first, int quarter) {
    const auto& [directions, ranges] = rays_;
    const int32_t longest_lag = std::min((last - first) / 2, kLongestLag);
    const int32_t middle = rays_.nearest(last - longest_lag, last, directions[last], directions[last]);
    if (middle < 0) return;
    const Vector expected = directions[middle] * 2 - directions[last];
    const int32_t lag = last - middle;
    const int32_t slack = 1 + lag / 4;
    const int32_t earliest = std::max(middle - lag - slack, first);
    const int32_t start =
        rays_.nearest(earliest, std::min(middle - lag + slack + 1, middle), expected, directions[middle]);
    const double step = (directions[last] - directions[middle]).length();
    if (start < 0 || (directions[start] - expected).length() > kSmoothBeam * step) return;
    const Vector point = directions[middle] * ranges[middle];
    const Vector bend = directions[start] * ranges[start] - point * 2 + directions[last] * ranges[last];
    const double size = bend.length() / (step * ranges[middle]);
    if (size > kRough) bends_[quarter].push_back({point, bend.unit(), size});
  }

  const Rays rays_;
  std::vector<Bend> bends_[kQuarters];
  int triples_[kQuarters] = {};
};

// Where the beams of a scan in a world's frame come from.
std::optional<Vector> crossing_in_windows(const Excerpt& excerpt) {
  constexpr size_t kPairs = 800;
  std::vector<int32_t> ends;
  for (int32_t row = excerpt.window - 1; row < excerpt.size(); row += excerpt.window) {
    if (excerpt.valid[row]) ends.push_back(row);
  }
  const int lag = firing_length(excerpt.points, excerpt.valid, ends);
  Pairs pairs;
  for (const int32_t row : sample_valid_rows(excerpt.valid, kPairs)) {
    const bool has_partner = row % excerpt.window >= lag && excerpt.valid[row - lag];
    if (has_partner) pairs.push_back({point_at(excerpt.points, row - lag), point_at(excerpt.points, row)});
  }
  return crossing_of_beams(pairs);
}

// The place along whose rays the points are rough, if there is one.
std::optional<Vector> origin_of_roughness(const Cloud& cloud) {
  const auto window = int32_t(std::min<size_t>(cloud.count / kQuarters, kWindow));
  const size_t count = clamped<size_t>(cloud.count / (2 * window), kFewestWindows, kMostWindows);
  const Excerpt windows = Excerpt::of_windows(cloud, count, window);
  if (Beams(windows, {}).are_rough_along_rays()) return Vector{};
  const std::optional<Vector> origin = crossing_in_windows(windows);
  return origin && Beams(windows, *origin).are_rough_along_rays() ? origin : std::nullopt;
}

// Whether both halves of the valid `rows` keep to a few elevations.
bool has_bands(const Excerpt& sample, const std::vector<int32_t>& rows) {
  const auto is_banded = [&](const std::vector<int32_t>& half) {
    return half.size() >= kFewestRows / 2 && share_in_bands(sample.points, half) > kInBands;
  };
  const auto middle = rows.begin() + rows.size() / 2;
  return is_banded({rows.begin(), middle}) && is_banded({middle, rows.end()});
}

// About where a range sensor stood, if the cloud has either of its signs.
std::optional<Vector> sensor_origin(const Cloud& cloud, const Excerpt& sample) {
  if (!is_float(cloud.point_type()) || cloud.grid || cloud.unit == Unit::degrees) return std::nullopt;
  if (cloud.count < kFewestRows) return std::nullopt;
  const std::vector<int32_t> valid = sample_valid_rows(sample.valid, kBandSample);
  if (are_whole_numbers(sample, valid)) return std::nullopt;
  return has_bands(sample, valid) ? Vector{} : origin_of_roughness(cloud);
}

}  // namespace

bool has_beams(const Cloud& cloud) { return sensor_origin(cloud, Excerpt::of_rows(cloud, kBandSample)).has_value(); }

bool is_scan(const Cloud& cloud) {
  const Excerpt sample = Excerpt::of_rows(cloud, kBandSample);
  const std::optional<Vector> origin = sensor_origin(cloud, sample);
  return origin && !(repeats_its_view(sample, *origin) && has_several_origins(cloud, *origin));
}

}  // namespace sgpc
