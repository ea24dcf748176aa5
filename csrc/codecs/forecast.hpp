// Guesses at a column's next value, and how well each kind of guess has been doing.
#pragma once

#include <cstdlib>

#include "codecs/columns.hpp"
#include "entropy/integers.hpp"

namespace sgpc {

constexpr int kGuesses = 5;
constexpr int32_t kLargestChange = 1 << 24;  // Larger changes say nothing more, and would overflow the sums.

SGPC_INLINE int32_t change(int64_t from, int64_t to) {
  return static_cast<int32_t>(within<int64_t>(minus(to, from), kLargestChange));
}

// Least squares on two inputs that forgets quickly, and gives little weight to what surprises it.
class Regression {
 public:
  SGPC_INLINE int32_t guess(double a, double b) {
    a_ = a, b_ = b, guess_ = a * slope_a_ + b * slope_b_;
    return static_cast<int32_t>(nearest(within<double>(guess_, kLargestChange)));
  }

  SGPC_INLINE void learn(double value) {
    const double miss = std::abs(value - guess_), spread = usual_miss_ + miss + 1, weight = 1 / (spread * spread);
    usual_miss_ += (std::min(miss, 4 * usual_miss_ + 4) - usual_miss_) * 0.0625;
    // From the sums before this row: a row's delay takes the division off the decoder's critical path.
    const double inverse = 1 / (aa_ * bb_ * 1.001 - ab_ * ab_);
    slope_a_ = (av_ * bb_ - bv_ * ab_) * inverse, slope_b_ = (bv_ * aa_ - av_ * ab_) * inverse;
    // The floor keeps the sums from going singular, or subnormal.
    const double a = a_ * weight, b = b_ * weight, floor = 1e-4 * weight;
    aa_ = aa_ * kKeep + (a * a_ + floor), bb_ = bb_ * kKeep + (b * b_ + floor), ab_ = ab_ * kKeep + (a * b_ + kTiny);
    av_ = av_ * kKeep + (a * value + kTiny), bv_ = bv_ * kKeep + (b * value + kTiny);
  }

 private:
  static constexpr double kKeep = 0.96875, kTiny = 1e-60;
  double a_ = 0, b_ = 0, guess_ = 0, slope_a_ = 0, slope_b_ = 0, usual_miss_ = 0;
  double aa_ = 1e-4, ab_ = 0, bb_ = 1e-4, av_ = 0, bv_ = 0;
};

struct Forecast {
  // What rows of one kind have done lately. Errors are running means of log_128, which one outlier cannot wreck.
  struct Habits {
    int32_t errors[8] = {}, changes[3] = {};
    int64_t level = 0;  // A running mean of the value.
  };

  // Everything is relative to the previous row's value, `left`.
  int64_t left = 0;
  // kGuesses are used: no change, `up`, the change at `up`, zero (with no `up`, the usual change), and the guides'.
  int32_t guesses[8] = {};
  int32_t guide_changes[2] = {};
  Habits* habits = nullptr;

  SGPC_INLINE void look(const int64_t* values, const Surroundings& around, size_t row) {
    habits = &by_kind_[around.kind(row)];
    if (row == 0) return;
    const size_t up = around.up_of(row);
    const auto before = [&](const int64_t* column) { return around.is_centred ? 0 : column[row - 1]; };
    left = before(values);
    guesses[1] = change(left, values[up]);
    guesses[2] = around.up ? change(values[around.up_of(row - 1)], values[up]) : -habits->changes[0] / 2;
    const int32_t* last = habits->changes;
    const int32_t usual = std::max(std::min(last[0], last[1]), std::min(std::max(last[0], last[1]), last[2]));
    guesses[3] = around.up ? change(left, 0) : usual;
    if (!around.guides[0]) {
      guesses[4] = guesses[1] / 2;
      return;
    }
    guide_changes[0] = change(before(around.guides[0]), around.guides[0][row]);
    guide_changes[1] = around.guides[1] ? change(before(around.guides[1]), around.guides[1][row])
                       : around.up      ? guesses[1]
                                        : guesses[3];
    guesses[4] = regression_.guess(guide_changes[0], guide_changes[1]);
  }

  SGPC_INLINE void learn(int64_t value, const Surroundings& around) {
    const int32_t changed = change(left, value);
    int32_t* errors = habits->errors;
    SGPC_VECTOR_LOOP for (int i = 0; i < 8; ++i) {
      errors[i] += (16 * log_128(std::abs(changed - guesses[i])) - errors[i]) >> 4;
    }
    int32_t* last = habits->changes;
    last[2] = last[1], last[1] = last[0], last[0] = changed;
    habits->level = plus(habits->level, minus(value, habits->level) / 8);
    if (around.guides[0]) regression_.learn(changed);
  }

  SGPC_INLINE int best() const {
    int32_t least = habits->errors[0] << 3;
    for (int i = 1; i < kGuesses; ++i) least = std::min(least, habits->errors[i] << 3 | i);
    return least & 7;
  }

 private:
  Habits by_kind_[16];
  Regression regression_;
};

}  // namespace sgpc
