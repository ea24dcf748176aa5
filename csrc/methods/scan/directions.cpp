#include "methods/scan/directions.hpp"

namespace sgpc {
namespace {

// In tolerances. After a correction, the errors of the range and of both angles together are within one.
constexpr float kLateralStep = 0.37f;
constexpr float kUsedShare = 0.996f;  // The rest is for rounding.

// A correction takes about 10 bits. So it pays once lateral errors, squared and less the harmless, add up to this.
constexpr float kHarmlessError = 0.012f;
constexpr float kWorthCorrecting = 2.f;
constexpr int kLookedAhead = 8;  // Shots, spread over about as many as the last correction held for.
constexpr int kLongestStride = 12;

struct Offset {
  Angle across = 0, upward = 0;

  Offset moved(const Correction& correction, int64_t unit) const {
    return {turned(across, int64_t(uint64_t(correction.across) * unit)),
            turned(upward, int64_t(uint64_t(correction.upward) * unit))};
  }
};

// The angle that moves a shot by one lateral step.
int64_t lateral_unit(const RingShots& ring, size_t shot) {
  const float tolerance = ring.tolerances[shot];
  return 1 + int64_t(kLateralStep / kRadiansPerAngle * tolerance / (std::abs(ring.shots.ranges[shot]) + tolerance));
}

class Tracker {
 public:
  Tracker(const RingShots& ring, const Shots& measured, size_t first)
      : ring_(ring),
        across_(ring.count),
        upward_(ring.count),
        widths_(ring.count),
        heights_(ring.count),
        rooms_(ring.count) {
    const Shots& shots = ring.shots;
    const size_t count = ring.count;
    const float* ranges = measured.ranges.data() + first;
    const Angle* azimuths = measured.azimuths.data() + first;
    const Angle* elevations = measured.elevations.data() + first;
    SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) {
      across_[i] = between(shots.azimuths[i], azimuths[i]);
      upward_[i] = between(shots.elevations[i], elevations[i]);
      const float per_tolerance = 1 / ring.tolerances[i];
      const float along = (ranges[i] - shots.ranges[i]) * per_tolerance;
      const float square = radians(elevations[i]) * radians(elevations[i]);
      const float run = 1 - square * (0.5f - square * (1.f / 24));  // A little over the cosine.
      const float reach = std::max(ranges[i], shots.ranges[i]) * per_tolerance * kRadiansPerAngle;
      heights_[i] = reach;
      widths_[i] = reach * run;
      rooms_[i] = kUsedShare - along * along;
    }
  }

  Corrections run() {
    Corrections corrections;
    Offset offset;
    float excess = 0;
    for (size_t shot = 0, count = ring_.count; shot < count; ++shot) {
      const float error = lateral_error(shot, offset);
      excess += std::max(error - kHarmlessError, 0.f);
      if (error <= rooms_[shot] && excess < kWorthCorrecting) continue;
      const size_t held = shot - (corrections.empty() ? 0 : corrections.back().shot);
      const Correction correction = choose(shot, offset, clamped<size_t>(held / kLookedAhead, 1, kLongestStride));
      if (correction.lasts) offset = offset.moved(correction, lateral_unit(ring_, shot));
      if (correction.lasts) excess = 0;
      if (correction.across || correction.upward) corrections.push_back(correction);
    }
    return corrections;
  }

 private:
  // Squared, in tolerances.
  float lateral_error(size_t shot, Offset offset) const {
    const float across = float(between(offset.across, across_[shot])) * widths_[shot];
    const float upward = float(between(offset.upward, upward_[shot])) * heights_[shot];
    return across * across + upward * upward;
  }

  // Toward the shots ahead if that serves this one too, and otherwise toward this one.
  Correction choose(size_t shot, Offset offset, size_t stride) const {
    const int64_t unit = lateral_unit(ring_, shot);
    const auto steps = [&](float angle) { return int64_t(nearest(double{angle} / double(unit))); };
    const auto own_across = float(between(offset.across, across_[shot]));
    const auto own_upward = float(between(offset.upward, upward_[shot]));
    const size_t end = std::min(shot + 1 + kLookedAhead * stride, ring_.count);
    const auto cost_ahead = [&](Offset tried) {
      float cost = 0;
      for (size_t i = shot + 1; i < end; i += stride) cost += std::min(lateral_error(i, tried), 1.f);
      return cost;
    };
    const float reach = 3 * float(unit);  // Shots that are farther from this one pull no harder.
    float across = 0;
    float upward = 0;
    float count = 1;
    for (size_t i = shot + 1; i < end; i += stride, ++count) {
      across += within(float(between(across_[shot], across_[i])), reach);
      upward += within(float(between(upward_[shot], upward_[i])), reach);
    }
    const Correction ahead{int32_t(shot), steps(own_across + across / count), steps(own_upward + upward / count)};
    const Offset moved = offset.moved(ahead, unit);
    const float cost = cost_ahead(offset);
    const bool gains = cost_ahead(moved) < 0.75f * cost;
    if (gains && lateral_error(shot, moved) <= rooms_[shot]) return ahead;
    if (lateral_error(shot, offset) <= rooms_[shot]) return {};

    Correction own{int32_t(shot), steps(own_across), steps(own_upward)};
    if (lateral_error(shot, offset.moved({0, own.across, 0}, unit)) <= std::min(rooms_[shot], 0.25f)) own.upward = 0;
    own.lasts = cost_ahead(offset.moved(own, unit)) < cost;
    return own;
  }

  const RingShots& ring_;
  Array<Angle> across_, upward_;   // From the expected direction to the measured one.
  Array<float> widths_, heights_;  // How far an Angle moves the shot, in tolerances.
  Array<float> rooms_;             // What the range's error leaves for the lateral one.
};

}  // namespace

Corrections find_corrections(const RingShots& ring, const Shots& measured, size_t first) {
  return Tracker(ring, measured, first).run();
}

void apply_corrections(const Corrections& corrections, RingShots& ring) {
  Angle* azimuths = ring.shots.azimuths.data();
  Angle* elevations = ring.shots.elevations.data();
  const auto shift = [&](size_t first, size_t end, Offset offset) {
    for (size_t i = first; i < end; ++i) azimuths[i] = turned(azimuths[i], offset.across);
    for (size_t i = first; i < end; ++i) elevations[i] = turned(elevations[i], offset.upward);
  };
  Offset offset;
  size_t done = 0;
  for (const Correction& correction : corrections) {
    const int64_t unit = lateral_unit(ring, correction.shot);
    if (correction.lasts) {
      shift(done, correction.shot, offset);
      done = correction.shot;
      offset = offset.moved(correction, unit);
    } else {
      shift(correction.shot, correction.shot + 1, Offset{}.moved(correction, unit));
    }
  }
  shift(done, ring.count, offset);
}

}  // namespace sgpc
