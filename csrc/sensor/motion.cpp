#include "sensor/motion.hpp"

#include <utility>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr int kPoseTerms = 5;        // A shift along x, y and z, then roll and pitch.
constexpr double kLeastMiss = 2e-5;  // Metres. Nothing is left to explain below this.
constexpr double kLeastGain = 0.93;  // A round that leaves more of the miss than this is the last.
// What is likely before any pair is seen, in metres and radians. It holds back what the pairs do not show.
constexpr double kLikelyChange[kPoseTerms] = {0.3, 0.3, 0.3, 0.02, 0.02};
constexpr double kLikelyHeight = 0.03;
constexpr float kMostShift = 20;      // Metres.
constexpr float kMostTurn = 0.5;      // Radians.
constexpr size_t kUsualPercent = 70;  // Of the pairs miss by less than the usual miss.

// A point as the sensor sees it under the calibration so far.
struct Observation {
  Triple<float> beam;
  float nearness;  // One over the range.
  float time;

  // How the sine of the elevation changes with each term of the pose.
  std::array<float, kPoseTerms> slopes() const {
    return {beam.z * beam.x * nearness, beam.z * beam.y * nearness, (beam.z * beam.z - 1) * nearness, -beam.y, beam.x};
  }
};

// How far the two shots of a pair are from having one elevation.
struct Residual {
  Observation earlier, later;
  float reach;  // Turns a difference of sines into a distance from the cone.

  float miss() const { return (later.beam.z - earlier.beam.z) * reach; }
};

// Times that go by azimuth come closer with each call.
std::vector<Residual> measure_residuals(Pairs& pairs, const Calibration& calibration) {
  const std::array<Vector, 3> axes = calibration.mount.axes();
  const double inverse_scale = 1 / calibration.mount.scale;
  const bool solves_time = calibration.is_timed_by_azimuth && !calibration.motion.is_still();
  const auto observe = [&](const Vector& point, float& time, int ring) {
    const Vector offset = (point - calibration.mount.origin) * inverse_scale;
    const Triple<float> mounted = Vector{axes[0].dot(offset), axes[1].dot(offset), axes[2].dot(offset)}.as<float>();
    Triple<float> seen = calibration.motion.to_sensor(mounted, time);
    if (solves_time) {
      time = calibration.time_near(time, arctangent(seen.y, seen.x));
      seen = calibration.motion.to_sensor(mounted, time);
    }
    seen.z -= calibration.lasers[ring].height;
    const float nearness = 1 / (seen.length() + 1e-9f);
    return Observation{seen * nearness, std::min(nearness, 1e3f), time};
  };
  std::vector<Residual> residuals;
  residuals.reserve(pairs.size());
  for (Pair& pair : pairs) {
    const Observation earlier = observe(pair.earlier, pair.times[0], pair.ring);
    const Observation later = observe(pair.later, pair.times[1], pair.ring);
    residuals.push_back({earlier, later, 1 / (earlier.nearness + later.nearness)});
  }
  return residuals;
}

double usual_miss(const std::vector<Residual>& residuals) {
  std::vector<float> misses;
  misses.reserve(residuals.size());
  for (const Residual& each : residuals) misses.push_back(std::abs(each.miss()));
  return quantile(misses, kUsualPercent);
}

void move(Motion& pose, const double* change) {
  pose.shift.x = within(pose.shift.x + float(change[0]), kMostShift);
  pose.shift.y = within(pose.shift.y + float(change[1]), kMostShift);
  pose.shift.z = within(pose.shift.z + float(change[2]), kMostShift);
  pose.roll = within(pose.roll + float(change[3]), kMostTurn);
  pose.pitch = within(pose.pitch + float(change[4]), kMostTurn);
}

void move(Mount& mount, const double* change) {
  Motion pose;
  move(pose, change);
  const auto [ahead, left, up] = mount.axes();
  mount.origin = mount.origin + (ahead * pose.shift.x + left * pose.shift.y + up * pose.shift.z) * mount.scale;
  mount.spin_about(ahead * pose.pitch - left * pose.roll + up);
}

// One Gauss-Newton step. `kPoses` counts the mount and the speed. Each ring's height is an unknown
// too, but meets no other ring's, so the heights are eliminated first.
template <int kPoses>
void improve(const Pairs& pairs, const std::vector<Residual>& residuals, double usual, Calibration& calibration) {
  constexpr int kTerms = kPoses * kPoseTerms;
  using Row = typename LeastSquares<kTerms>::Row;
  struct Height {
    Row shared{};
    double own = 0, right = 0;
  };
  LeastSquares<kTerms> fit;
  std::vector<Height> heights(calibration.lasers.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto& [earlier, later, reach] = residuals[i];
    std::array<float, kPoseTerms> before = earlier.slopes();
    std::array<float, kPoseTerms> after = later.slopes();
    const double rise = (after[2] - before[2]) * reach;
    Row slopes;
    for (int term = 0; term < kTerms; ++term) {
      slopes[term] = (after[term % kPoseTerms] - before[term % kPoseTerms]) * reach;
      after[term % kPoseTerms] *= later.time;
      before[term % kPoseTerms] *= earlier.time;
    }
    const double miss = residuals[i].miss();
    const double weight = robust_weight(miss / (4 * usual));
    fit.add(slopes, -miss, weight);
    Height& height = heights[pairs[i].ring];
    for (int term = 0; term < kTerms; ++term) height.shared[term] += weight * rise * slopes[term];
    height.own += weight * rise * rise;
    height.right -= weight * rise * miss;
  }
  for (int term = 0; term < kTerms; ++term) {
    const double likely = kLikelyChange[term % kPoseTerms];
    fit.normal[term][term] += usual * usual / (likely * likely);
  }
  for (Height& height : heights) {
    height.own += usual * usual / (kLikelyHeight * kLikelyHeight);
    fit.add(height.shared, height.right, -1 / height.own);
  }
  const Row change = fit.solve();
  for (size_t ring = 0; ring < heights.size(); ++ring) {
    double rest = heights[ring].right;
    for (int term = 0; term < kTerms; ++term) rest -= heights[ring].shared[term] * change[term];
    float& height = calibration.lasers[ring].height;
    height = within(height + float(rest / heights[ring].own), kMostShift);
  }
  if constexpr (kPoses > 0) move(calibration.mount, &change[0]);
  if constexpr (kPoses > 1) move(calibration.motion, &change[kPoseTerms]);
}

}  // namespace

double fit_cones(Pairs pairs, Freedom freedom, int most_rounds, Calibration& calibration) {
  constexpr decltype(&improve<0>) kImprovers[] = {improve<0>, improve<1>, improve<2>};
  std::vector<Residual> residuals = measure_residuals(pairs, calibration);
  double usual = usual_miss(residuals);
  for (int round = 0; round < most_rounds && usual > kLeastMiss; ++round) {
    kImprovers[int(freedom)](pairs, residuals, usual, calibration);
    residuals = measure_residuals(pairs, calibration);
    const double before = std::exchange(usual, usual_miss(residuals));
    if (usual > kLeastGain * before) break;
  }
  return usual;
}

}  // namespace sgpc
