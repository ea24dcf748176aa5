#include "methods/scan/directions.hpp"

namespace sgpc {
namespace {

// In tolerances. After a correction, the errors of the range and of both angles together are within one.
constexpr float kLateralStep = 0.37f;
constexpr float kUsedShare = 0.996f;  // The rest is for rounding.

// A correction takes about 10 bits. So it pays once lateral errors, squared and less the harmless, add up to this.
constexpr float kHarmlessError = 0.012f;
constexpr int32_t kErrorUnits = 1 << 12;  // Errors are added up as integers, which no order of the sum changes.
constexpr int32_t kWorthCorrecting = 2 * kErrorUnits;
constexpr size_t kBlock = 64;    // Shots that are first looked at together.
constexpr int kLookedAhead = 8;  // Shots, spread over about as many as the last correction held for.
constexpr int kLongestStride = 12;
constexpr float kLongestPull = 3;       // Lateral steps. Shots ahead that are farther off pull no harder.
constexpr float kWorthTurning = 0.75f;  // A turn toward the shots ahead must leave less of their error than this.
constexpr float kSmallError = 0.25f;    // Squared. Under this, a shot's elevation is left as it is.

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

// Walks along a ring, and corrects it wherever its errors have added up to what a correction costs.
class CorrectionFinder {
 public:
  CorrectionFinder(const RingShots& ring, const Shots& measured, size_t first)
      : ring_(ring),
        ranges_(measured.ranges.data() + first),
        azimuths_(measured.azimuths.data() + first),
        elevations_(measured.elevations.data() + first) {}

  Corrections run() const {
    Corrections corrections;
    Offset offset;
    int32_t excess = 0;
    for (size_t shot = 0; shot < ring_.count;) {
      const size_t count = std::min(kBlock, ring_.count - shot);
      alignas(64) int32_t excesses[kBlock];
      int32_t whole = excess;
      SGPC_VECTOR_LOOP for (size_t i = 0; i < count; ++i) {
        excesses[i] = excess_of(shot + i, offset);
        whole += excesses[i];
      }
      if (whole < kWorthCorrecting) {
        excess = whole;
        shot += count;
        continue;
      }
      const int32_t* own = excesses;
      for (; excess + *own < kWorthCorrecting; ++shot) excess += *own++;
      const size_t held = shot - (corrections.empty() ? 0 : corrections.back().shot);
      const Correction correction = choose(shot, offset, clamped<size_t>(held / kLookedAhead, 1, kLongestStride));
      if (correction.lasts) {
        offset = offset.moved(correction, lateral_unit(ring_, shot));
        excess = 0;
      }
      if (correction.across || correction.upward) corrections.push_back(correction);
      ++shot;
    }
    return corrections;
  }

 private:
  // From the expected direction to the measured one.
  SGPC_INLINE Offset miss(size_t shot) const {
    return {between(ring_.shots.azimuths[shot], azimuths_[shot]),
            between(ring_.shots.elevations[shot], elevations_[shot])};
  }

  // Squared, in tolerances.
  SGPC_INLINE float lateral_error(size_t shot, Offset offset) const {
    const float square = radians(elevations_[shot]) * radians(elevations_[shot]);
    const float run = 1 - square * (0.5f - square * (1.f / 24));  // A little over the cosine.
    const float range = ranges_[shot] > ring_.shots.ranges[shot] ? ranges_[shot] : ring_.shots.ranges[shot];
    const float reach = range * (1 / ring_.tolerances[shot]);
    const float across = radians(between(offset.across, miss(shot).across)) * run;
    const float upward = radians(between(offset.upward, miss(shot).upward));
    return (across * across + upward * upward) * reach * reach;
  }

  // What the range's error leaves for the lateral one.
  SGPC_INLINE float room(size_t shot) const {
    const float along = (ranges_[shot] - ring_.shots.ranges[shot]) * (1 / ring_.tolerances[shot]);
    return kUsedShare - along * along;
  }

  // A shot that is past its tolerance is worth a correction by itself.
  SGPC_INLINE int32_t excess_of(size_t shot, Offset offset) const {
    const float error = lateral_error(shot, offset);
    const float excess = error > kHarmlessError ? (error - kHarmlessError) * kErrorUnits : 0;
    return int32_t(error > room(shot) ? float(kWorthCorrecting) : excess);
  }

  // Toward the shots ahead if that serves this one too, and otherwise toward this one.
  Correction choose(size_t shot, Offset offset, size_t stride) const {
    const int64_t unit = lateral_unit(ring_, shot);
    const auto steps = [&](float angle) { return int64_t(nearest(double{angle} / double(unit))); };
    const auto own_across = float(between(offset.across, miss(shot).across));
    const auto own_upward = float(between(offset.upward, miss(shot).upward));
    const size_t end = std::min(shot + 1 + kLookedAhead * stride, ring_.count);
    const auto cost_ahead = [&](Offset tried) {
      float cost = 0;
      for (size_t i = shot + 1; i < end; i += stride) cost += std::min(lateral_error(i, tried), 1.f);
      return cost;
    };
    const float reach = kLongestPull * float(unit);
    float across = 0;
    float upward = 0;
    float count = 1;
    for (size_t i = shot + 1; i < end; i += stride, ++count) {
      across += within(float(between(miss(shot).across, miss(i).across)), reach);
      upward += within(float(between(miss(shot).upward, miss(i).upward)), reach);
    }
    const Correction ahead{int32_t(shot), steps(own_across + across / count), steps(own_upward + upward / count)};
    if (!ahead.across && !ahead.upward && lateral_error(shot, offset) <= room(shot)) return {};
    const Offset moved = offset.moved(ahead, unit);
    const float cost = cost_ahead(offset);
    const bool gains = cost_ahead(moved) < kWorthTurning * cost;
    if (gains && lateral_error(shot, moved) <= room(shot)) return ahead;
    if (lateral_error(shot, offset) <= room(shot)) return {};

    Correction own{int32_t(shot), steps(own_across), steps(own_upward)};
    if (lateral_error(shot, offset.moved({0, own.across, 0}, unit)) <= std::min(room(shot), kSmallError)) {
      own.upward = 0;
    }
    own.lasts = cost_ahead(offset.moved(own, unit)) < cost;
    return own;
  }

  const RingShots& ring_;
  const float* ranges_;  // These three are as measured.
  const Angle* azimuths_;
  const Angle* elevations_;
};

}  // namespace

template <>
Corrections find_corrections<kTarget>(const RingShots& ring, const Shots& measured, size_t first) {
  return CorrectionFinder(ring, measured, first).run();
}

template <>
void apply_corrections<kTarget>(const Corrections& corrections, RingShots& ring) {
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
