#include "sensor/mount.hpp"

#include <algorithm>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

// Lasers sit up to 0.2 m above the origin of a sensor's own frame, and motion blurs that.
constexpr double kMostHeight = 0.35;
constexpr double kSteadyElevation = 9e-4;  // Radians.
constexpr double kLeastTurn = 1e-4;        // Radians. Closer shots are two returns of one.
constexpr double kSurelySteady = 0.99;     // Of the pairs.
constexpr double kMostlySteady = 0.8;
constexpr double kClearlySteadier = 0.01;
constexpr double kJumpStrides = 8;  // A pair this many times as far apart as usual lies across an edge.
constexpr size_t kFewestJumps = 12;
constexpr size_t kLongestLines = 24;  // Whose crossings are tried first.
constexpr int kRounds = 6;
constexpr double kUsualMiss = 0.55;  // Of the median, since many lines are of two beams.

struct Line {
  Vector point, direction;
  double length;

  double squared_miss(const Vector& place) const {
    const Vector ray = point - place;
    return std::max(ray.dot(ray) - ray.dot(direction) * ray.dot(direction), 0.0);
  }
};

// The lines through the pairs that lie across an edge, the longest first, and measured from the first pair.
std::vector<Line> lines_of_jumps(const Pairs& pairs) {
  std::vector<double> strides;
  for (const Pair& pair : pairs) {
    const double stride = (pair.later - pair.earlier).length();
    if (stride > 0 && stride < 1e30) strides.push_back(stride);
  }
  std::vector<Line> lines;
  const double shortest = strides.empty() ? 0 : kJumpStrides * median(strides);
  for (const Pair& pair : pairs) {
    const Vector stride = pair.later - pair.earlier;
    const Vector point = pair.earlier - pairs[0].earlier;
    const bool is_jump = stride.length() > shortest && stride.length() + point.length() < 1e30;
    if (is_jump) lines.push_back({point, stride.unit(), stride.length()});
  }
  std::stable_sort(lines.begin(), lines.end(), [](const Line& a, const Line& b) { return a.length > b.length; });
  return lines;
}

// Among the crossings of two long lines, the one that most others pass close to.
Vector best_crossing(const std::vector<Line>& lines) {
  const size_t count = std::min(lines.size(), kLongestLines);
  Vector best;
  double least = 1e300;
  for (size_t first = 0; first < count; ++first) {
    for (const size_t apart : {1, 5}) {
      Crossing crossing;
      for (const Line& line : {lines[first], lines[(first + apart) % count]}) {
        crossing.add(line.point, line.direction, 1);
      }
      const Vector place = crossing.place();
      double cost = 0;
      for (const Line& line : lines) cost += rough_log2(line.squared_miss(place) + 1e-30);
      if (cost < least) best = place;
      least = std::min(least, cost);
    }
  }
  return best;
}

// The direction along which beams do not move.
Vector spin_axis(const Pairs& pairs, const Vector& origin) {
  std::vector<Vector> moves;
  for (const Pair& pair : pairs) {
    const Vector move = (pair.later - origin).unit() - (pair.earlier - origin).unit();
    if (move.length() > kLeastTurn) moves.push_back(move.unit());
  }
  Vector axis{0.1, 0.2, 1};
  std::vector<double> misses(moves.size());
  for (int round = 0; round < kRounds && !moves.empty(); ++round) {
    for (size_t i = 0; i < moves.size(); ++i) misses[i] = std::abs(moves[i].dot(axis));
    const double usual = round == 0 ? 1e9 : 2 * median(misses) + 1e-9;
    LeastSquares<3> fit;
    for (const Vector& move : moves) fit.add({move.x, move.y, move.z}, 0, robust_weight(move.dot(axis) / usual));
    for (int i = 0; i < 3; ++i) fit.normal[i][i] += 1e-9;
    // Inverse iteration, toward the least eigenvector.
    for (int i = 0; i < 3; ++i) {
      fit.right = {axis.x, axis.y, axis.z};
      const auto [x, y, z] = fit.solve();
      axis = Vector{x, y, z}.unit();
    }
  }
  return axis;
}

}  // namespace

double clockwise_majority(const Mount& mount, const Pairs& pairs) {
  const std::array<Vector, 3> axes = mount.axes();
  double balance = 0;
  double count = 1;
  for (const Pair& pair : pairs) {
    const Vector before = (pair.earlier - mount.origin).unit();
    const Vector after = (pair.later - mount.origin).unit();
    const double turn = before.dot(axes[0]) * after.dot(axes[1]) - before.dot(axes[1]) * after.dot(axes[0]);
    balance += (turn < -kLeastTurn) - (turn > kLeastTurn);
    count += std::abs(turn) > kLeastTurn;
  }
  return balance / count;
}

double steadiness(const Mount& mount, const Pairs& pairs) {
  std::vector<double> ranges;
  for (size_t i = 0; i < pairs.size(); i += 8) ranges.push_back((pairs[i].later - mount.origin).length());
  if (ranges.empty()) return 0;
  const double near = kNearShare * median(ranges);
  const Vector up = mount.axes()[2];
  size_t apart = 0;
  size_t steady = 0;
  for (const Pair& pair : pairs) {
    const double before = (pair.earlier - mount.origin).length();
    const double after = (pair.later - mount.origin).length();
    if (!(std::min(before, after) > near)) continue;
    const Vector move = (pair.later - mount.origin) * (1 / after) - (pair.earlier - mount.origin) * (1 / before);
    if (!(move.dot(move) > kLeastTurn * kLeastTurn)) continue;
    const double parallax = kMostHeight * mount.scale * std::abs(1 / after - 1 / before);
    ++apart;
    steady += std::abs(move.dot(up)) < kSteadyElevation + parallax;
  }
  return double(steady) / double(std::max({apart, pairs.size() / 5, size_t{1}}));
}

std::optional<Vector> crossing_of_beams(const Pairs& pairs) {
  const std::vector<Line> lines = lines_of_jumps(pairs);
  if (lines.size() < kFewestJumps) return std::nullopt;
  Vector place = best_crossing(lines);
  // A short line far away points only roughly.
  const auto blur = [&](const Line& line) {
    const Vector ray = line.point - place;
    return 1 + ray.dot(ray) / (line.length * lines[lines.size() / 4].length);
  };
  std::vector<double> misses(lines.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < lines.size(); ++i) misses[i] = std::sqrt(lines[i].squared_miss(place)) / blur(lines[i]);
    const double usual = kUsualMiss * median(misses) + 1e-30;
    Crossing crossing;
    for (const Line& line : lines) {
      const double miss = std::sqrt(line.squared_miss(place)) / blur(line);
      crossing.add(line.point, line.direction, robust_weight(miss / usual) / (blur(line) * blur(line)));
    }
    place = crossing.place();
  }
  if (!(place.length() < 1e30)) return std::nullopt;
  return pairs[0].earlier + place;
}

Mount locate(const Pairs& pairs, double metre, bool is_in_own_frame) {
  Mount mount;
  mount.scale = metre;
  const double steady = is_in_own_frame ? 1 : steadiness(mount, pairs);
  const std::optional<Vector> origin = steady < kSurelySteady ? crossing_of_beams(pairs) : std::nullopt;
  if (origin) {
    Mount found = mount;
    found.origin = *origin;
    found.spin_about(spin_axis(pairs, *origin));
    if (steadiness(found, pairs) > std::max(steady + kClearlySteadier, kMostlySteady)) mount = found;
  }
  mount.is_clockwise = clockwise_majority(mount, pairs) > 0;
  return mount;
}

}  // namespace sgpc
