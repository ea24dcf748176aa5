// What is left of a step in time once its number of periods is known.
#pragma once

#include "entropy/adaptive.hpp"
#include "fields/grid.hpp"
#include "fields/scalar.hpp"

namespace sgpc {

// A clock that is only rounded has a phase within one unit, whose fraction tells which way it rounds next. A coarser
// clock beats against the period, in a pattern that the last steps predict.
class PhaseModel {
 public:
  explicit PhaseModel(double period) : period_(period), rate_(1 / period), elapsed_(period * counted_) {}

  SGPC_INLINE int64_t periods_in(double step) const { return nearest_integer(step * rate_); }

  // Codes a step of a few periods.
  template <class Coder>
  SGPC_INLINE int64_t code_step(Coder& coder, int64_t step, double periods) {
    const bool is_rounded = jitter_ < kRoundingJitter;
    const double expected = periods * period_ - (is_rounded ? phase_ : 0);
    const double guess = nearest(expected);
    int64_t rest = minus(step, int64_t(guess));
    const int context = is_rounded ? fraction_class(expected - guess) : kFractionClasses + pattern_ % kPatterns;
    const int symbol = rests_[context].code(coder, int(std::min<uint64_t>(plus(rest, kEscape / 2), kEscape)));
    rest = symbol == kEscape ? escapes_.code_nonzero(coder, rest) : symbol - kEscape / 2;
    step = plus(int64_t(guess), rest);
    pattern_ = (pattern_ << 5 | uint32_t(step & 31)) & 1023;
    const double phase = phase_ + (double(step) - periods * period_);
    // A running mean that no outlier can throw far, and that never reaches 0.
    jitter_ += (std::min(std::abs(phase), 4 * jitter_) + 0.01 - jitter_) * (1. / 64);
    learn(phase, double(step), periods);
    return step;
  }

  // Codes any other step, over which the clock may have lost its phase.
  template <class Coder>
  SGPC_NOINLINE int64_t code_gap(Coder& coder, int64_t step, double periods) {
    const double length = periods * period_;
    const int64_t guess = nearest_integer(length - (jitter_ < kRoundingJitter ? phase_ : 0));
    step = plus(guess, gap_rests_[std::abs(periods) < kShortGap].code(coder, minus(step, guess)));
    const bool is_reliable = periods > 0 && periods < counted_;  // Longer ones might fit by chance.
    learn(phase_ + (double(step) - length), is_reliable ? double(step) : 0, is_reliable ? periods : 0);
    return step;
  }

 private:
  static constexpr double kRoundingJitter = 0.6;  // Under this, rounding explains the phase.
  static constexpr double kShortGap = 64;         // Periods.
  static constexpr int kFractionClasses = 13;
  static constexpr int kPatterns = 61;
  static constexpr int kEscape = 15;  // The symbols below it are the rests from -7 to 7.

  // For what rounding took off a guess, which is within a half.
  SGPC_INLINE static int fraction_class(double fraction) {
    return kFractionClasses / 2 + int(nearest_integer(within(11 * fraction, 6.0)));
  }

  SGPC_INLINE void learn(double phase, double step, double periods) {
    constexpr double kTiny = 1e-9;  // Keeps what decays from going subnormal.
    constexpr uint32_t kStepsToUpdate = 16;
    constexpr uint32_t kStepsToForget = 2048;
    const bool is_outlier = std::abs(phase) > 4 * jitter_ + 1;
    if (is_outlier) {
      phase_ = 0;
      return;
    }
    // Rounding leaves at most half a unit, so what lies beyond is the phase's own error.
    phase_ = (jitter_ < kRoundingJitter ? within(phase, 0.5) * (255. / 256) : phase * (15. / 16)) + kTiny;
    elapsed_ += step;
    counted_ += periods;
    if (++steps_ % kStepsToUpdate) return;
    period_ = clamped(elapsed_ / counted_, 0.5, 0x1p40);
    rate_ = 1 / period_;
    if (steps_ % kStepsToForget) return;
    counted_ = counted_ / 2 + 1;
    elapsed_ = period_ * counted_;
  }

  double period_;
  double rate_;          // Its inverse.
  double counted_ = 64;  // The periods in `elapsed_`.
  double elapsed_;
  double phase_ = 0;     // How late the last time was.
  double jitter_ = 0.5;  // The phase's usual size.
  uint32_t steps_ = 0;
  uint32_t pattern_ = 0;  // Low bits of the last two steps.

  SymbolModel rests_[kFractionClasses + kPatterns];
  NumberModel escapes_;
  NumberModel gap_rests_[2];
};

}  // namespace sgpc
