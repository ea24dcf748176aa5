// Predictors of a column's next amount, for the quick and the learned model.
#pragma once

#include <cstdlib>

#include "version1/columns/decoder.hpp"

namespace sgpc::version1 {

constexpr int32_t kLargestChange = 1 << 24;  // Larger changes say nothing more, and would overflow the sums.

SGPC_INLINE int32_t change(int64_t from, int64_t to) {
  return static_cast<int32_t>(within<int64_t>(minus(to, from), kLargestChange));
}

// Least squares on two inputs that forgets quickly, and gives little weight to what surprises it.
class Regression {
 public:
  SGPC_INLINE int32_t guess(double a, double b) {
    a_ = a;
    b_ = b;
    guess_ = a * slope_a_ + b * slope_b_;
    return static_cast<int32_t>(nearest(within<double>(guess_, kLargestChange)));
  }

  SGPC_INLINE void learn(double value) {
    const double miss = std::abs(value - guess_);
    const double spread = usual_miss_ + miss + 1;
    const double weight = 1 / (spread * spread);
    usual_miss_ += (std::min(miss, 4 * usual_miss_ + 4) - usual_miss_) * 0.0625;
    // From the sums before this row: a row's delay takes the division off the decoder's critical path.
    const double inverse = 1 / (aa_ * bb_ * 1.001 - ab_ * ab_);
    slope_a_ = (av_ * bb_ - bv_ * ab_) * inverse;
    slope_b_ = (bv_ * aa_ - av_ * ab_) * inverse;
    // The floor keeps the sums from going singular, or subnormal.
    const double a = a_ * weight;
    const double b = b_ * weight;
    const double floor = 1e-4 * weight;
    aa_ = aa_ * kKeep + (a * a_ + floor);
    bb_ = bb_ * kKeep + (b * b_ + floor);
    ab_ = ab_ * kKeep + (a * b_ + kTiny);
    av_ = av_ * kKeep + (a * value + kTiny);
    bv_ = bv_ * kKeep + (b * value + kTiny);
  }

 private:
  static constexpr double kKeep = 0.96875;
  static constexpr double kTiny = 1e-60;
  double a_ = 0, b_ = 0, guess_ = 0, slope_a_ = 0, slope_b_ = 0, usual_miss_ = 0;
  // Sums of the products of the inputs a and b and the value v.
  double aa_ = 1e-4, ab_ = 0, bb_ = 1e-4, av_ = 0, bv_ = 0;
};

// A context that keeps repeating its value, as that of missed shots does, takes one bit and leaves the model alone.
class Repeats {
 public:
  int64_t last = 0;

  SGPC_INLINE bool read(ColumnDecoder& coder) {
    if (streak_ < kTrustedStreak || !repeats_.read(coder)) return false;
    streak_ += streak_ < kLongestStreak;
    return true;
  }

  SGPC_INLINE void learn(int64_t value) {
    streak_ = std::max(streak_ + (value == last ? 1 : -kCostOfChange), 0);
    last = value;
  }

 private:
  static constexpr int32_t kTrustedStreak = 32;
  static constexpr int32_t kLongestStreak = 96;
  static constexpr int32_t kCostOfChange = 24;

  int32_t streak_ = 0;
  UsualBit repeats_;
};

}  // namespace sgpc::version1
