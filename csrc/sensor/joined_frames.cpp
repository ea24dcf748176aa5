// Seen from where it was shot, a beam turns smoothly even as its range jumps at an object's edge. Seen from anywhere
// else, it has a kink there. So the edges in some rows tell their origin, to about a centimetre.
#include "sensor/joined_frames.hpp"

#include <functional>
#include <utility>

#include "fields/sample.hpp"
#include "sensor/lasers.hpp"

namespace sgpc {
namespace {

constexpr size_t kQueries = 96;          // Rows for which the one that points most alike is looked up.
constexpr size_t kFarApart = 5;          // Rows are far apart from one in so many of the cloud's on.
constexpr double kRepeatedShare = 0.15;  // Of the queries. One sweep has under 0.1, and two have over 0.3.

constexpr size_t kLongestFrame = 48000;  // Rows of a sensor that repeats its view, such as a Livox.

constexpr size_t kRuns = 8;  // Of consecutive rows. Each gets an origin of its own.
constexpr size_t kLongestRun = 2048;
constexpr size_t kRangeSample = 64;
constexpr size_t kLagSample = 8;
constexpr int kShortestSearch = 12;  // Rows before a shot, among which its beam's last is looked for.
constexpr size_t kEdgesOfRun = 32;
constexpr int kMostSearches = 3;  // For edges, each from the origin that the last one gave.
constexpr int kRounds = 4;        // Of a fit.

constexpr double kLeastShift = 0.002;   // Of the usual range: the least distance between two origins.
constexpr double kClearlyBetter = 1.6;  // How many times smaller a run's own origin must make its kinks.
constexpr int kFewestOtherRuns = 2;

// Three consecutive shots of a beam.
struct Edge {
  Vector points[3];
  double time = 0;  // From -0.5 in the cloud's first row to 0.5 in its last.
};

// An edge as it is seen from some place.
struct Kink {
  Kink(const Edge& edge, const Vector& origin) {
    constexpr double kSecondDifference[] = {1, -2, 1};
    for (int shot = 0; shot < 3; ++shot) {
      const Vector offset = edge.points[shot] - origin;
      const double nearness = 1 / (offset.length() + 1e-30);
      turn = turn + offset * (nearness * kSecondDifference[shot]);
      parallax += nearness * kSecondDifference[shot];
      if (shot == 1) ray = offset * nearness;
    }
  }

  Vector ray;           // Of the middle shot.
  Vector turn;          // In radians.
  double parallax = 0;  // How much less the turn is if the origin moves one unit toward it.
};

struct Trajectory {
  Vector origin, velocity;

  Vector at(double time) const { return origin + velocity * time; }
};

// In radians.
double usual_kink(const std::vector<Edge>& edges, const Trajectory& trajectory) {
  std::vector<double> turns;
  for (const Edge& edge : edges) turns.push_back(Kink(edge, trajectory.at(edge.time)).turn.length());
  return median(turns) + 1e-9;
}

// The one from which the edges have the least kinks, by reweighted least squares.
Trajectory fit_trajectory(const std::vector<Edge>& edges, const Vector& start, bool may_travel) {
  Trajectory trajectory{start, {}};
  for (int round = 0; round < kRounds; ++round) {
    const double usual = usual_kink(edges, trajectory);
    LeastSquares<6> fit;
    for (const Edge& edge : edges) {
      const Kink kink(edge, trajectory.at(edge.time));
      const double weight = robust_weight(kink.turn.length() / (2 * usual));
      const double time = may_travel ? edge.time : 0;
      for (const Vector& axis : {Vector{1, 0, 0}, Vector{0, 1, 0}, Vector{0, 0, 1}}) {
        const Vector across = axis - kink.ray * kink.ray.dot(axis);
        const auto [x, y, z] = across * kink.parallax;
        fit.add({x, y, z, x * time, y * time, z * time}, across.dot(kink.turn), weight);
      }
    }
    const auto change = fit.solve();
    trajectory.origin = trajectory.origin + Vector{change[0], change[1], change[2]};
    trajectory.velocity = trajectory.velocity + Vector{change[3], change[4], change[5]};
  }
  return trajectory;
}

// Some consecutive rows of a cloud, with their largest edges and the origin that those tell.
class Run {
 public:
  Run(const Cloud& cloud, size_t first_row, int32_t count, const Vector& start)
      : origin(start), rows_(Excerpt::of_run(cloud, first_row, count)), first_row_(first_row), total_(cloud.count) {
    std::vector<double> ranges{0};
    for (const int32_t row : sample_valid_rows(rows_.valid, kRangeSample)) {
      ranges.push_back((point_at(rows_.points, row) - start).length());
    }
    usual_range_ = median(ranges);
    const int lag = firing_length(rows_.points, rows_.valid, sample_valid_rows(rows_.valid, kLagSample));
    // From a wrong origin only small edges can be followed, and they lead only part of the way.
    for (int search = 0; search < kMostSearches; ++search) {
      std::vector<Edge> found = find_edges(std::max(lag + lag / 4, kShortestSearch));
      if (found.empty()) break;
      edges = std::move(found);
      const Vector before = std::exchange(origin, fit_trajectory(edges, origin, false).origin);
      if ((origin - before).length() < kLeastShift / 4 * usual_range_) break;
    }
  }

  bool is_far_from(const Vector& place) const { return (origin - place).length() > kLeastShift * usual_range_; }

  Vector origin;
  std::vector<Edge> edges;  // None if it has too few.

 private:
  // A beam's shots are at most `longest_lag` rows apart.
  std::vector<Edge> find_edges(int32_t longest_lag) const {
    const Rays rays(rows_, origin);
    const auto& [directions, ranges] = rays;
    std::vector<int32_t> earlier(rows_.size(), -1);  // Of each row: its beam's shot before it.
    std::vector<std::pair<double, int32_t>> sizes;   // Of each edge, with its last row.
    for (int32_t last = longest_lag; last < rows_.size(); ++last) {
      if (ranges[last] <= kNearShare * usual_range_) continue;
      const int32_t middle = earlier[last] = rays.nearest(last - longest_lag, last, directions[last], directions[last]);
      const int32_t first = middle < 0 ? -1 : earlier[middle];
      if (first < 0) continue;
      // A larger kink is more likely a missed shot, or another beam.
      const Vector step = directions[last] - directions[middle];
      const Vector turn = step - (directions[middle] - directions[first]);
      if (turn.dot(turn) > kSmoothBeam * kSmoothBeam * step.dot(step)) continue;
      sizes.emplace_back(std::abs(ranges[middle] / ranges[first] + ranges[middle] / ranges[last] - 2), last);
    }
    if (sizes.size() < kEdgesOfRun) return {};
    std::partial_sort(sizes.begin(), sizes.begin() + kEdgesOfRun, sizes.end(), std::greater<>());
    sizes.resize(kEdgesOfRun);
    std::vector<Edge> largest;
    for (const auto& [size, last] : sizes) {
      const int32_t middle = earlier[last];
      const Points& points = rows_.points;
      const double time = double(first_row_ + middle) / double(total_) - 0.5;
      largest.push_back({{point_at(points, earlier[middle]), point_at(points, middle), point_at(points, last)}, time});
    }
    return largest;
  }

  Excerpt rows_;
  size_t first_row_;
  size_t total_;  // The cloud's rows.
  double usual_range_ = 0;
};

}  // namespace

bool repeats_its_view(const Excerpt& sample, const Vector& origin) {
  std::vector<Triple<float>> rays;
  for (int32_t row = 0; row < sample.size(); ++row) {
    if (sample.valid[row]) rays.push_back((point_at(sample.points, row) - origin).unit().as<float>());
  }
  const Array<int32_t> queries = spread_rows(rays.size(), kQueries);
  size_t repeated = 0;
  for (const size_t query : queries) {
    size_t best = query;
    float least = 4;
    for (size_t other = 0; other < rays.size(); ++other) {
      const Triple<float> apart = rays[other] - rays[query];
      if (!(apart.dot(apart) < least) || other == query) continue;
      best = other;
      least = apart.dot(apart);
    }
    repeated += kFarApart * (std::max(best, query) - std::min(best, query)) > rays.size();
  }
  return double(repeated) > kRepeatedShare * double(queries.size());
}

bool has_several_origins(const Cloud& cloud, const Vector& origin) {
  const size_t spacing = cloud.count / kRuns;
  const size_t length = std::min(spacing, kLongestRun);
  std::vector<Run> runs;
  std::vector<Edge> edges;
  for (size_t number = 0; number < kRuns; ++number) {
    Run run(cloud, number * spacing + (spacing - length) / 2, int32_t(length), origin);
    edges.insert(edges.end(), run.edges.begin(), run.edges.end());
    if (!run.edges.empty()) runs.push_back(std::move(run));
  }
  const auto has_moved = [&](const Run& run) { return run.is_far_from(origin); };
  if (std::count_if(runs.begin(), runs.end(), has_moved) < kFewestOtherRuns) return false;

  const Trajectory shared = fit_trajectory(edges, origin, cloud.count <= kLongestFrame);
  const auto has_other_origin = [&](const Run& run) {
    return run.is_far_from(shared.at(run.edges[0].time)) &&
           kClearlyBetter * usual_kink(run.edges, {run.origin, {}}) < usual_kink(run.edges, shared);
  };
  return std::count_if(runs.begin(), runs.end(), has_other_origin) >= kFewestOtherRuns;
}

}  // namespace sgpc
