#include "fields/sweep.hpp"

#include "fields/clock.hpp"
#include "fields/grid.hpp"
#include "fields/rare.hpp"

namespace sgpc {
namespace {

constexpr int32_t kLongGap = 64 * kTicksOfPulse - 1;  // Ticks. It is all ones, so two steps can be tested at once.
constexpr int kMostSteps = 12;  // From a row to the next. Further than this, the mirror has left the tile.
constexpr size_t kTrialRows = 2048;
constexpr size_t kChangesPerLeap = 16;  // At least.
constexpr size_t kChangesPerReversal = 5;
constexpr size_t kMostPercentIfThinned = 80;  // Of a plain column's size.

SGPC_INLINE int32_t ticks_between(int32_t from, int32_t to) { return int32_t(uint32_t(to) - uint32_t(from)); }
SGPC_INLINE bool is_long(int32_t passed) { return uint32_t(passed) > kLongGap; }

// The value is taken for a rounded position that moves at a steady rate. Positions are in units of 1 / kStep.
class SweepModel {
 public:
  explicit SweepModel(int64_t first) : last_(first), line_start_(first) {}

  // `passed` ticks lie before this row, and `coming` after it.
  template <class Coder, class Events>
  SGPC_INLINE int64_t code(Coder& coder, Events& events, int64_t value, int32_t passed, int32_t coming) {
    const int64_t travel = rate_ * passed;
    const bool is_calm = position_ + travel < calm_position_ && !is_long(passed | coming);
    if (is_calm && !events.code(value != last_)) {
      position_ += travel;
      since_change_ += passed;
      return last_;
    }
    if (passed < 0 || travel > kMostSteps * kStep) return code_new_line(coder, value);
    return code_near_change(coder, value, passed, is_long(passed) + 2 * is_long(coming), is_calm);
  }

 private:
  static constexpr int kStepBits = 26;
  static constexpr int64_t kStep = 1 << kStepBits;
  static constexpr int kLeastResolution = 8;
  static constexpr int kDistanceClasses = 6;

  SGPC_INLINE int64_t forward(int64_t change) const { return is_rising_ ? change : minus(0, change); }

  // Bit 0 of `gaps` says that a long one lies before the row, and bit 1 that one follows.
  template <class Coder>
  SGPC_INLINE int64_t code_near_change(Coder& coder, int64_t value, int32_t passed, int gaps, bool is_known_miss) {
    const int64_t travel = rate_ * passed;
    const int64_t expected = (position_ + travel) >> kStepBits;
    position_ = (position_ + travel) & (kStep - 1);
    const auto class_of = [&](int64_t distance, int64_t most) {
      return 1 + std::min(distance * resolution_ >> kStepBits, most);
    };
    const int64_t to_next = passed ? class_of(kStep - position_, kDistanceClasses - 2) : 0;
    const int64_t past_last = expected ? class_of(position_, 2) : 0;
    const int64_t guess = plus(last_, forward(expected));
    since_change_ += passed;
    if (!is_known_miss && hits_[knows_position_][gaps][past_last][to_next].code(coder, value == guess)) {
      value = guess;
    } else {
      const int64_t miss = misses_[past_last > 0][gaps > 0].code_nonzero(coder, forward(minus(value, guess)));
      value = plus(guess, forward(miss));
      position_ = miss > 0 ? position_after_change(travel) : kStep - 1;
    }
    if (value != last_) learn_change(forward(minus(value, last_)), travel);
    last_ = value;
    return value;
  }

  static int64_t position_after_change(int64_t travel) { return std::min(travel / 2, kStep / 4); }

  void learn_change(int64_t steps, int64_t travel) {
    if (steps < 0) {
      turns_at_gaps_ ^= is_new_line_;
      is_rising_ = !is_rising_;
      position_ = position_after_change(travel);
    } else if (knows_position_ && since_change_ > 0 && steps < 2 * kMostSteps) {
      // Both sums forget an eighth at each change.
      steps_ += (steps << 8) - (steps_ >> 3);
      ticks_ += (clamped<int64_t>(since_change_, kTicksOfPulse / 2, kStep) << 8) - (ticks_ >> 3);
      rate_ = (steps_ << kStepBits) / ticks_;
      resolution_ = std::max<int64_t>(ticks_ / (steps_ * kTicksOfPulse), kLeastResolution);
      const int64_t of_pulse = rate_ * kTicksOfPulse;
      const bool changes_often = 2 * kLeastResolution * of_pulse > kStep;
      calm_position_ = changes_often ? 0 : kStep - std::max((kDistanceClasses - 2) * of_pulse, kStep / 8);
    }
    since_change_ = 0;
    knows_position_ = true;
    is_new_line_ = false;
  }

  // A line starts where the last one ended if the mirror swings, and where the last one started if it spins.
  template <class Coder>
  SGPC_NOINLINE int64_t code_new_line(Coder& coder, int64_t value) {
    const int64_t guesses[] = {last_, line_start_};
    const int64_t guess = guesses[start_errors_[1] < start_errors_[0]];
    value = plus(guess, starts_.code(coder, minus(value, guess)));
    for (size_t index = 0; index < std::size(guesses); ++index) {
      start_errors_[index] += 16 * bit_length(magnitude(minus(value, guesses[index]))) - (start_errors_[index] >> 3);
    }
    is_rising_ ^= turns_at_gaps_;
    position_ = kStep / 2;
    knows_position_ = false;
    is_new_line_ = true;
    last_ = value;
    line_start_ = value;
    return value;
  }

  int64_t last_;
  int64_t line_start_;
  int64_t position_ = 0;                   // From the last value, toward the next.
  int64_t calm_position_ = kStep;          // Up to here, a change is a rare event.
  int64_t rate_ = 0;                       // For each tick.
  int64_t resolution_ = kLeastResolution;  // Contexts to a step.
  int64_t since_change_ = 0;               // Ticks.
  int64_t steps_ = 0;                      // The rate is the quotient of these two sums.
  int64_t ticks_ = 0;
  int start_errors_[2] = {};  // Of each guess of where a line starts.
  bool is_rising_ = true;
  bool knows_position_ = false;  // The value has changed on this line, so `position_` is known.
  bool is_new_line_ = false;
  bool turns_at_gaps_ = false;  // The mirror swings back while it is outside the tile.

  BitModel hits_[2][4][4][kDistanceClasses];
  NumberModel misses_[2][2];
  NumberModel starts_;
};

}  // namespace

void code_sweep(Stream& stream, Column& values, const int32_t* ticks) {
  values[0] = stream.sint(values[0]);
  code_with_rare_events(stream, values.size(), [&](auto& coder, auto& events) {
    SweepModel model(values[0]);
    int64_t* const own = values.data();
    int32_t coming = ticks_between(ticks[0], ticks[1]);
    for (size_t row = 1, last = values.size() - 1; row <= last; ++row) {
      const int32_t passed = coming;
      coming = ticks_between(ticks[row], ticks[std::min(row + 1, last)]);
      own[row] = model.code(coder, events, own[row], passed, coming);
    }
  });
}

bool follows_sweep(const Column& values, const int32_t* ticks) {
  const size_t count = std::min(values.size(), kTrialRows);
  const size_t first = (values.size() - count) / 2;
  // The mirror's fields are the same for all returns of a pulse, do not leap, and seldom turn back within a line.
  size_t changes = 0;
  size_t gaps = 0;
  size_t leaps = 0;
  size_t reversals = 0;
  int direction = 0;
  for (size_t row = first + 1; row < first + count; ++row) {
    const int64_t change = minus(values[row], values[row - 1]);
    const int32_t passed = ticks_between(ticks[row - 1], ticks[row]);
    int sign = direction;
    if (change) sign = change > 0 ? 1 : -1;
    if (is_long(passed)) sign = 0;
    changes += change != 0;
    gaps += is_long(passed);
    leaps += !is_long(passed) && magnitude(change) > (passed ? kMostSteps : 0);
    reversals += sign * direction < 0;
    direction = sign;
  }
  if (kChangesPerLeap * leaps >= changes || kChangesPerReversal * reversals >= changes) return false;
  // Where few pulses are kept, every step is long. Then only a clear gain tells the mirror's fields from others.
  const bool is_thinned = 4 * gaps > count;
  Column stretch(values.begin() + first, values.begin() + first + count);
  Stream swept;
  Stream plain;
  code_sweep(swept, stretch, ticks + first);
  code_column(plain, stretch, count);
  if (is_thinned) return 100 * swept.written().size() < kMostPercentIfThinned * plain.written().size();
  // Over a long column its models have more time to learn. Few changes are quicker as runs.
  constexpr size_t kLearningBytes = 24;
  const size_t allowance = 4 * count < values.size() ? std::min(kLearningBytes + changes / 64, changes / 2) : 0;
  return swept.written().size() < plain.written().size() + allowance;
}

}  // namespace sgpc
