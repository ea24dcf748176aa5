// A Kalman filter that follows a beam from point to point, in every lane.
//
// Its state along each axis is an offset from the last point, a speed, and a third term. A beam from afar has a slope
// there: how far a point moves across for each step in depth. A beam from the origin is followed by its direction, and
// has an acceleration there. All axes share one covariance, whose unit is the noise of a point.
#pragma once

#include "entropy/predictors/site.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr float kTiny = 1e-12f;       // Keeps what decays from going subnormal.
constexpr float kFarthest = 1 << 24;  // Steps. Moves and residuals stop here, so that their squares stay finite.

SGPC_INLINE Floats within(Floats values, float limit) { return clamp(values, -limit, limit); }

// What all lanes learn together, since it belongs to the scanner.
struct Drifts {
  static constexpr int kCount = 3;  // The offset's, the speed's and the third term's.

  float rates[kCount];  // Variance gained in a tick.
  float turn_rate = 0;  // Radians a tick by which a conical scanner's sweep bends.
  float spread = 0;     // Beams from afar fan out, so the slope grows by this for each step swept.
};

// What one vector of lanes has seen of `Drifts` since they last changed.
struct DriftEvidence {
  Ints signs[Drifts::kCount];  // 1 for each correction to a term that kept its sign, and -1 for each that did not.
  Floats turned, time;         // By how much the speed has turned, and over how many ticks.
  Floats wavered;              // The same, with turns to either side adding up.
  Floats pull, weight;         // Sums for a least-squares step of the spread.
};

// A beam from afar uses axes 1 and 2.
template <bool kRadial>
class BeamFilter {
 public:
  static constexpr int kFirstAxis = kRadial ? 0 : 1;

  // The filter must be all zeros.
  void start() {
    offset_offset_ = floats(1);
    speed_speed_ = floats(kFirstSpeedVariance);
    third_third_ = floats(1);
    since_line_[0] = floats(1);
  }

  SGPC_INLINE Floats speed(int axis) const { return speed_[axis]; }
  SGPC_INLINE Floats slope(int axis) const { return third_[axis]; }

  // One step of the filter, from `predict` to `correct`.
  struct Forecast {
    Ints is_jump;
    Floats ticks;
    Floats lever;  // How far the third term moves the point: the change in depth, or half the ticks squared.
    Floats point_noise;
    Floats sweeps[3];  // How far the beam itself moves.
    Floats moves[3];
    Floats variance;
  };

  // Fills in the sweeps. At a jump, a beam from afar gets back the heading that it had at the last one.
  SGPC_INLINE void sweep(Forecast& forecast, const Drifts& drifts) {
    const Ints is_jump = forecast.is_jump;
    const Floats t = forecast.ticks;
    if constexpr (kRadial) {
      for (int i = 0; i < 3; ++i) forecast.sweeps[i] = speed_[i] * t;
    } else {
      const Floats half = within(t * (0.5f * drifts.turn_rate), kMostHalfTurn);
      // A rotation by nearly twice `half`, which keeps lengths.
      const Floats per_length = 1.f / (1.f + half * half);
      const Floats cosine = is_jump ? since_line_[0] : (1.f - half * half) * per_length;
      const Floats sine = is_jump ? -since_line_[1] : 2.f * half * per_length;
      const auto rotate = [&](Floats& x, Floats& y) {
        const Floats turned_x = x * cosine - y * sine;
        y = x * sine + y * cosine + kTiny;
        x = turned_x + kTiny;
      };
      const Floats before[] = {speed_[1], speed_[2]};
      rotate(speed_[1], speed_[2]);
      rotate(since_line_[0], since_line_[1]);
      since_line_[0] = is_jump ? floats(1) : within(since_line_[0], 1);
      since_line_[1] = within(since_line_[1], 1);
      for (int i = 1; i < 3; ++i) forecast.sweeps[i] = (before[i - 1] + speed_[i]) * (0.5f * t);
    }
  }

  // Fills in the moves and the variance. `per_noise` is 1 over the squared residual, at variance 1, that counts as a
  // jump.
  SGPC_INLINE void predict(Forecast& forecast, Floats per_noise, const Drifts& drifts) {
    const Ints is_jump = forecast.is_jump;
    const Floats t = forecast.ticks;
    const Floats z = forecast.lever;
    Floats squared_speed{};
    for (int i = kFirstAxis; i < 3; ++i) {
      const Floats sweep = forecast.sweeps[i];
      squared_speed += speed_[i] * speed_[i];
      if constexpr (!kRadial) {
        third_[i] += drifts.spread * sweep;
        fanned_[i] += sweep;
        speed_[i] += speed_[i] * within(drifts.spread * z, kMostSpeedChange);
      }
      forecast.moves[i] = within(offset_[i] + sweep + third_[i] * z, kFarthest);
      if constexpr (kRadial) speed_[i] += third_[i] * t;
    }
    const Floats time = abs(t);
    speed_speed_ += drifts.rates[1] * time + (is_jump ? kJumpDoubt * squared_speed * per_noise : Floats{});
    third_third_ += drifts.rates[2] * (time + kLeastTime);
    const Floats half_way = offset_offset_ + t * offset_speed_ + z * offset_third_;
    offset_speed_ += t * speed_speed_ + z * speed_third_;
    offset_third_ += t * speed_third_ + z * third_third_;
    const Floats drift =
        is_jump ? floats(kJumpVariance) : drifts.rates[0] * (time + kLeastTime) + kDriftPerDepth * z * z;
    offset_offset_ = max(half_way + t * offset_speed_ + z * offset_third_, Floats{}) + drift;
    if constexpr (kRadial) {
      const Floats before = speed_third_;
      offset_speed_ += t * offset_third_;
      speed_third_ += t * third_third_;
      speed_speed_ += t * (before + speed_third_);
    }
    forecast.variance = offset_offset_ + forecast.point_noise;
  }

  // Returns the squared residual over its variance. One far beyond the noise is taken for a jump, which also casts
  // doubt on the speed and the third term.
  SGPC_INLINE Floats correct(const Forecast& forecast, const Floats (&residuals)[3], Floats per_noise,
                             const Drifts& drifts, Ints is_active, DriftEvidence& evidence) {
    const Floats t = forecast.ticks;
    const Floats z = forecast.lever;
    Floats square{};
    for (int i = kFirstAxis; i < 3; ++i) square += residuals[i] * residuals[i];
    const Floats jump = max(square * per_noise - forecast.variance, Floats{});
    const Floats inverse = 1.f / (forecast.variance + jump);
    const Floats to_speed = within(offset_speed_ * inverse, kMostGain);
    const Floats to_third = within(offset_third_ * inverse, kMostGain);

    if constexpr (!kRadial) {
      const Floats squared_speed = speed_[1] * speed_[1] + speed_[2] * speed_[2];
      const Floats turned = to_speed * (speed_[1] * residuals[2] - speed_[2] * residuals[1]) / (squared_speed + 1.f);
      const Ints is_telling = (abs(turned) < kMostCorrection) & (t > 0);
      const Floats whole_turn = is_telling ? turned + drifts.turn_rate * t : Floats{};
      evidence.turned += whole_turn;
      evidence.wavered += abs(whole_turn);
      evidence.time += is_telling ? t : Floats{};
    }
    Floats agreements[Drifts::kCount] = {};
    for (int i = kFirstAxis; i < 3; ++i) {
      const Floats scaled = forecast.is_jump ? Floats{} : residuals[i] * inverse;
      const Floats corrections[] = {scaled, to_speed * residuals[i], to_third * residuals[i]};
      const Floats effects[] = {scaled, scaled * t, scaled * z};
      SGPC_UNROLLED for (int k = 0; k < Drifts::kCount; ++k) {
        agreements[k] += effects[k] * traces_[k][i];
        traces_[k][i] = traces_[k][i] * kTraceMemory[k] + (corrections[k] + kTiny);
      }
      offset_[i] = -scaled * forecast.point_noise;
      speed_[i] = within(speed_[i] + corrections[1], kFarthest);
      third_[i] += corrections[2];
      if constexpr (!kRadial) {
        const Floats shift = residuals[i] - scaled;
        const Floats effect = fanned_[i] * z;
        third_[i] += drifts.spread * shift;
        evidence.pull += effect * scaled;
        evidence.weight += effect * inverse * effect;
        fanned_[i] = within(fanned_[i] * clamp(0.999f - to_third * z, 0.f, 1.f) + (shift + kTiny), kFarthest);
      }
      third_[i] = within(third_[i], kMostThird);
    }
    SGPC_UNROLLED for (int k = 0; k < Drifts::kCount; ++k) {
      // A comparison gives -1 where it holds.
      const Ints sign = (agreements[k] < -kLeastAgreement) - (agreements[k] > kLeastAgreement);
      evidence.signs[k] += sign & is_active & ~forecast.is_jump;
    }

    const Floats doubt = (forecast.is_jump ? Floats{} : jump) / (1.f + 4.f * t * t + 0.01f * z * z);
    const Floats third_doubt = 0.01f * min(1e-4f * z * z, floats(1));
    const Floats speed_variance = speed_speed_ + doubt * min(t * t, floats(1)) - to_speed * offset_speed_;
    const Floats third_variance = third_third_ + doubt * third_doubt - to_third * offset_third_;
    speed_speed_ = clamp(speed_variance, kLeastSpeedVariance, kMostSpeedVariance);
    third_third_ = clamp(third_variance, kLeastThirdVariance, kMostThirdVariance);
    // Rounding must not take the correlation past 1.
    const Floats most = sqrt(speed_speed_ * third_third_);
    speed_third_ = min(max(speed_third_ + (kTiny - to_speed * offset_third_), -most), most);
    offset_offset_ = forecast.point_noise * (1.f - forecast.point_noise * inverse);
    offset_speed_ = forecast.point_noise * to_speed;
    offset_third_ = forecast.point_noise * to_third;
    return square * inverse;
  }

 private:
  static constexpr float kFirstSpeedVariance = 1e4f;
  static constexpr float kLeastSpeedVariance = 1e-9f;
  static constexpr float kMostSpeedVariance = 1e12f;
  static constexpr float kLeastThirdVariance = 1e-14f;
  static constexpr float kMostThirdVariance = 1e6f;
  static constexpr float kDriftPerDepth = 1e-7f;    // The offset's variance, for a squared step in depth.
  static constexpr float kMostSpeedChange = 0.25f;  // The share by which one change in depth may change the speed.
  static constexpr float kJumpVariance = 1e7f;
  static constexpr float kJumpDoubt = 10;    // Of the speed, which may have turned around.
  static constexpr float kLeastTime = 0.1f;  // The returns of one pulse drift apart as if by so many ticks.
  static constexpr float kMostHalfTurn = 0.5f;
  static constexpr float kMostCorrection = 0.5f;  // Radians. A larger one is no bend.
  static constexpr float kMostGain = 64;
  static constexpr float kMostThird = kRadial ? 1 << 16 : 64;
  static constexpr float kLeastAgreement = 1e-18f;
  static constexpr float kTraceMemory[Drifts::kCount] = {0, 0.8f, 0.95f};

  Floats offset_[3], speed_[3], third_[3];
  // The covariance of each pair of terms.
  Floats offset_offset_, offset_speed_, offset_third_, speed_speed_, speed_third_, third_third_;
  Floats traces_[Drifts::kCount][3];  // Of the recent corrections to each term.
  Floats since_line_[2];              // The cosine and sine of the bend since the last jump.
  Floats fanned_[kRadial ? 1 : 3];    // The slope's derivative by the spread.
};

}  // namespace SGPC_LANES
}  // namespace sgpc
