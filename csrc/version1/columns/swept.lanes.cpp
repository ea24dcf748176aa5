// A coordinate across a sweeping beam, once depth and time say where along the beam and when.
// The guides are the depth, the pulse's number and, if it has been coded, the other coordinate across.
#include "version1/columns/forecast.hpp"
#include "version1/logarithms.hpp"

namespace sgpc::version1 {
namespace {

constexpr double kTiny = 1e-30;     // Keeps what decays from going subnormal.
constexpr double kLongestGap = 50;  // Pulses. After more, a new scan line is likely to have begun.

// As `within`, and NaN becomes the limit.
SGPC_INLINE double bounded(double value, double limit) { return value < limit ? std::max(value, -limit) : limit; }

// A Kalman filter on the beam's offset, speed and slope against depth. Both axes share its covariance, whose unit is
// the noise of one point. The three rates of drift are learned: each grows while its corrections keep their sign.
class Beam {
 public:
  double moves[2], variance;  // As predicted.

  SGPC_INLINE void predict(double pulses, double depth) {
    const bool is_new_line = std::abs(pulses) > kLongestGap;
    pulses_ = is_new_line ? 0 : pulses;
    depth_ = depth;
    const double t = pulses_;
    const double z = depth_;
    const double time = std::abs(t);
    for (int i = 0; i < 2; ++i) {
      const double swept = speed_[i] * t;
      slope_[i] += spread_ * swept;
      lag_[i] += swept;
      moves[i] = offset_[i] + swept + slope_[i] * z;
      speed_[i] += speed_[i] * within(spread_ * z, 0.25);
    }
    if (is_new_line) ss_ += 10 * (speed_[0] * speed_[0] + speed_[1] * speed_[1]) * per_noise_;
    ss_ += drift_[1] * time;
    bb_ += drift_[2] * (time + 0.1);
    const double oo = oo_ + t * os_ + z * ob_;
    os_ += t * ss_ + z * sb_;
    ob_ += t * sb_ + z * bb_;
    oo_ = oo + t * os_ + z * ob_ + (is_new_line ? 1e7 : drift_[0] * (time + 0.1) + 1e-7 * z * z);
    variance = oo_ + 1;
    if (!(variance >= 1 && variance < 1e30)) *this = {};
  }

  SGPC_INLINE void correct(const double* misses) {
    const double square = misses[0] * misses[0] + misses[1] * misses[1];
    const double t = pulses_;
    const double z = depth_;
    // A miss far beyond the noise is taken for a jump, which also makes speed and slope less certain.
    const double jump = std::max(square * per_noise_ - variance, 0.0);
    const double inverse = 1 / (variance + jump);
    noise_ += (square * inverse + 0.01 - noise_) * 0.1;
    per_noise_ = 1 / (5 * noise_);
    const double to_speed = os_ * inverse;
    const double to_slope = ob_ * inverse;
    double agreements[3] = {};
    double pull = 0;
    double weight = 0;
    for (int i = 0; i < 2; ++i) {
      const double faster = to_speed * misses[i];
      const double steeper = to_slope * misses[i];
      const double scaled = misses[i] * inverse;
      offset_[i] = -scaled;
      speed_[i] += faster;
      slope_[i] += steeper + spread_ * (misses[i] - scaled);
      agreements[0] += scaled * traces_[0][i];
      traces_[0][i] = scaled;
      agreements[1] += scaled * t * traces_[1][i];
      traces_[1][i] = traces_[1][i] * 0.8 + (faster + kTiny);
      agreements[2] += scaled * z * traces_[2][i];
      traces_[2][i] = traces_[2][i] * 0.95 + (steeper + kTiny);
      const double effect = lag_[i] * z;
      pull += effect * scaled;
      weight += effect * effect * inverse;
      lag_[i] = lag_[i] * clamped(0.999 - to_slope * z, 0.0, 1.0) + (misses[i] - scaled + kTiny);
    }
    certainty_ = certainty_ * 0.9995 + (weight + 100);
    spread_ = within(spread_ + pull / certainty_, 1e-3);
    for (int k = 0; k < 3; ++k) {
      const int sign = (agreements[k] > 1e-12) - (agreements[k] < -1e-12);
      drift_[k] = clamped(drift_[k] * (1 + 0.01 * sign), kLeastDrift[k], kMostDrift[k]);
    }
    const double uncertainty = jump / (1 + 4 * t * t + z * z * 0.01);
    ss_ += uncertainty * std::min(t * t, 1.0) - to_speed * os_;
    sb_ += kTiny - to_speed * ob_;
    bb_ += uncertainty * 0.01 * std::min(z * z * 1e-4, 1.0) - to_slope * ob_;
    oo_ = 1 - inverse;
    os_ = to_speed;
    ob_ = to_slope;
  }

  Beam() : moves{}, variance(1) {}

 private:
  static constexpr double kLeastDrift[3] = {1e-3, 1e-7, 1e-13};
  static constexpr double kMostDrift[3] = {1e4, 1e3, 1e-3};
  double offset_[2] = {}, speed_[2] = {}, slope_[2] = {};
  // The covariance of the offset o, the speed s and the slope b.
  double oo_ = 1, os_ = 0, ob_ = 0, ss_ = 1e3, sb_ = 0, bb_ = 1;
  double drift_[3] = {0.3, 1e-2, 1e-8}, traces_[3][2] = {}, noise_ = 100, per_noise_ = 1e-3;
  // Beams fan out from the scanner, so the slope grows by `spread_` for each unit swept. `lag_` is its derivative.
  double spread_ = 0, certainty_ = 1e6, lag_[2] = {};
  double pulses_ = 0, depth_ = 0;
};

// The size of the next miss, as a linear function of other sizes that is learned on the way. All are log_128.
class SizeModel {
 public:
  static constexpr int kFeatures = 8;

  SGPC_INLINE int32_t expect(const int32_t (&features)[kFeatures], int context_id) {
    base_ = &bases_[context_id];
    int32_t sum = *base_;
    SGPC_VECTOR_LOOP for (int i = 0; i < kFeatures; ++i) {
      deviations_[i] = features[i] - (means_[i] >> 8);
      means_[i] += deviations_[i];
      sum += deviations_[i] * (weights_[i] >> 12);
    }
    expected_ = clamped((sum >> 8) + (level_ >> 8), 0, 4095);
    return expected_;
  }

  SGPC_INLINE void learn(int32_t size) {
    const int32_t miss = within(size - expected_, 384);
    SGPC_VECTOR_LOOP for (int i = 0; i < kFeatures; ++i) {
      weights_[i] = within(weights_[i] + (miss * deviations_[i] >> 5), 1 << 21);
    }
    *base_ = within(*base_ + 2 * miss, 1 << 20);
    level_ += size - (level_ >> 8);
  }

 private:
  int32_t weights_[kFeatures] = {1 << 19, 1 << 19}, means_[kFeatures] = {}, deviations_[kFeatures] = {},
          bases_[16] = {};
  int32_t level_ = 0, expected_ = 0, *base_ = nullptr;
};

SGPC_INLINE int32_t size_of(double miss) { return log_128(static_cast<int32_t>(bounded(8 * std::abs(miss), 1e9))); }

class SweptNumbers {
 public:
  SGPC_INLINE int64_t read(ColumnDecoder& coder, const int64_t* values, const Column& column, size_t row) {
    const size_t before = column.previous(row);
    const int64_t* depths = column.guides[0];
    const int64_t* others = column.guides[2];
    const int64_t left = row ? values[before] : 0;
    const int32_t pulses = change(column.guides[1][before], column.guides[1][row]);
    const int32_t deeper = change(depths[before], depths[row]);

    // A change is `carried` plus `unit` times the beam's move. From the origin, the beam moves in value / depth.
    double unit = 1;
    double per_unit = 1;
    double carried[2] = {};
    const bool is_radial = column.form == Form::radial;
    if (is_radial && depths[row] && depths[before]) {
      const double growth = deeper / double(depths[before]);
      unit = double(depths[row]) / 4096;
      per_unit = 1 / unit;
      carried[0] = double(left) * growth;
      carried[1] = others ? double(others[before]) * growth : 0;
    }
    beam_.predict(pulses, is_radial ? 0 : deeper);
    double misses[2] = {0, others ? (change(others[before], others[row]) - carried[1]) * per_unit - beam_.moves[1] : 0};
    const double lean = misses[1] * (together_ / apart_);
    const double aim = bounded(carried[0] + (beam_.moves[0] + lean) * unit, kLargestChange);
    const double whole = nearest(aim);

    const int context_id = column.context_id(row);
    const int32_t uncertainty = log_128(static_cast<int32_t>(std::min(4 * beam_.variance, 1e9))) >> 1;
    const int32_t features[SizeModel::kFeatures] = {uncertainty,
                                                    quick_ >> 2,
                                                    slow_ >> 4,
                                                    last_,
                                                    size_of(misses[1] * unit),
                                                    log_128(std::abs(deeper)),
                                                    is_radial ? size_of(unit) : log_128(std::abs(pulses))};
    const int32_t expected = std::max(sizes_.expect(features, context_id) - 128, 0);
    const int context = expected < 256 ? static_cast<int>(std::abs(aim - whole) * 7.99) : 4 + (context_id >> 2);
    // Errors are counted toward the side that the fraction points to.
    const int64_t guess = plus(left, static_cast<int64_t>(whole));
    const int64_t flip = -int64_t{aim < whole - 1e-9};
    const auto turned = [&](int64_t error) { return minus(error ^ flip, flip); };
    const int64_t value = plus(guess, turned(unfold(errors_.read(coder, expected, context))));

    const double changed = change(left, value);
    misses[0] = (changed - carried[0]) * per_unit - beam_.moves[0];
    last_ = size_of(changed - aim);
    sizes_.learn(last_);
    quick_ += last_ - (quick_ >> 2);
    slow_ += last_ - (slow_ >> 4);
    if (others) {
      const double off = std::abs(misses[0] - lean);
      const double spread = usual_ + off + 0.1 * std::abs(misses[1]);
      const double weighted = misses[1] / (spread * spread);
      usual_ += (std::min(off, 4 * usual_) + 0.01 - usual_) * 0.0625;
      together_ = together_ * 0.97 + (weighted * misses[0] + kTiny);
      apart_ = apart_ * 0.97 + (weighted * misses[1] + 0.02);
      if (!(apart_ + std::abs(together_) < 1e30)) {
        together_ = 0;
        apart_ = usual_ = 1;
      }
    }
    beam_.correct(misses);
    // A filter that has lost the beam starts afresh.
    excess_cost_ += last_ - size_of(changed) - (excess_cost_ >> 4);
    if (excess_cost_ > 16 * 384) {
      beam_ = {};
      excess_cost_ = 0;
      together_ = 0;
    }
    return value;
  }

 private:
  Beam beam_;
  SizeModel sizes_;
  ErrorModel<8> errors_;
  double together_ = 0, apart_ = 1, usual_ = 1;  // For the regression of this axis's miss on the other's.
  int32_t last_ = 0, quick_ = 0, slow_ = 0, excess_cost_ = 0;
};

}  // namespace

template <>
void decode_swept<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  expect(column.guides[0] && column.guides[1], "a swept column has no depth or no time");
  SweptNumbers numbers;
  for (size_t row = 0; row < column.count; ++row) values[row] = numbers.read(coder, values, column, row);
}

}  // namespace sgpc::version1
