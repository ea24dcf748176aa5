#include "fields/sweep.hpp"

#include "fields/clock.hpp"
#include "fields/grid.hpp"
#include "fields/rare.hpp"

namespace sgpc {
namespace {

constexpr int32_t kLongGap = 64 * kTicksOfPulse - 1;  // Ticks. It is all ones, so two steps can be tested at once.
constexpr int kMostSteps = 12;  // From a row to the next. Further than this, the mirror has left the tile.
constexpr size_t kTrialRows = 2048;

SGPC_INLINE int32_t ticks_between(int32_t from, int32_t to) { return int32_t(uint32_t(to) - uint32_t(from)); }
SGPC_INLINE bool is_long(int32_t passed) { return uint32_t(passed) > kLongGap; }

// The value is taken for a rounded position that moves at a steady rate. Positions are in units of 1 / kStep.
class SweepModel {
 public:
  explicit SweepModel(int64_t first) : last_(first), line_start_(first) {}

  // `passed` ticks lie before this row, and `coming` after it.
  template <class Coder, class Events>
  SGPC_INLINE int64_t code(Coder& coder, Events& surprises, int64_t value, int32_t passed, int32_t coming) {
    const int64_t travel = rate_ * passed;
    const bool is_calm = place_ + travel < calm_place_ && !is_long(passed | coming);
    if (is_calm && !surprises.code(value != last_)) {
      place_ += travel;
      since_change_ += passed;
      return last_;
    }
    if (passed < 0 || travel > kMostSteps * kStep) return code_new_line(coder, value);
    return code_near_change(coder, value, passed, is_long(passed) + 2 * is_long(coming), is_calm);
  }

 private:
  static constexpr int kStepBits = 26;
  static constexpr int64_t kStep = 1 << kStepBits;
  static constexpr int kLeastSharpness = 8;
  static constexpr int kNearnesses = 6;

  SGPC_INLINE int64_t forward(int64_t change) const { return is_rising_ ? change : minus(0, change); }

  template <class Coder>
  SGPC_INLINE int64_t code_near_change(Coder& coder, int64_t value, int32_t passed, int gaps, bool is_surprise) {
    const int64_t travel = rate_ * passed;
    const int64_t expected = (place_ + travel) >> kStepBits;
    place_ = (place_ + travel) & (kStep - 1);
    const auto class_of = [&](int64_t distance, int64_t most) {
      return 1 + std::min(distance * sharpness_ >> kStepBits, most);
    };
    const int64_t nearness = passed ? class_of(kStep - place_, kNearnesses - 2) : 0;
    const int64_t lateness = expected ? class_of(place_, 2) : 0;
    const int64_t guess = plus(last_, forward(expected));
    since_change_ += passed;
    if (!is_surprise && hits_[is_placed_][gaps][lateness][nearness].code(coder, value == guess)) {
      value = guess;
    } else {
      const int64_t miss = misses_[lateness > 0][gaps > 0].code_nonzero(coder, forward(minus(value, guess)));
      value = plus(guess, forward(miss));
      place_ = miss > 0 ? just_past(travel) : kStep - 1;
    }
    if (value != last_) learn_change(forward(minus(value, last_)), travel);
    return last_ = value;
  }

  static int64_t just_past(int64_t travel) { return std::min(travel / 2, kStep / 4); }

  void learn_change(int64_t steps, int64_t travel) {
    if (steps < 0) {
      turns_at_gaps_ ^= is_new_line_;
      is_rising_ = !is_rising_;
      place_ = just_past(travel);
    } else if (is_placed_ && since_change_ > 0 && steps < 2 * kMostSteps) {
      // Both sums forget an eighth at each change.
      steps_ += (steps << 8) - (steps_ >> 3);
      ticks_ += (clamped<int64_t>(since_change_, kTicksOfPulse / 2, kStep) << 8) - (ticks_ >> 3);
      rate_ = (steps_ << kStepBits) / ticks_;
      sharpness_ = std::max<int64_t>(ticks_ / (steps_ * kTicksOfPulse), kLeastSharpness);
      const int64_t of_pulse = rate_ * kTicksOfPulse;
      calm_place_ =
          2 * kLeastSharpness * of_pulse > kStep ? 0 : kStep - std::max((kNearnesses - 2) * of_pulse, kStep / 8);
    }
    since_change_ = 0;
    is_placed_ = true;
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
    place_ = kStep / 2;
    is_placed_ = false;
    is_new_line_ = true;
    return last_ = line_start_ = value;
  }

  int64_t last_;
  int64_t line_start_;
  int64_t place_ = 0;                    // How far the position is on its way to the next value.
  int64_t calm_place_ = kStep;           // Up to here, a change is a surprise.
  int64_t rate_ = 0;                     // For each tick.
  int64_t sharpness_ = kLeastSharpness;  // Contexts to a step.
  int64_t since_change_ = 0;             // Ticks.
  int64_t steps_ = 0;                    // The rate is the quotient of these two sums.
  int64_t ticks_ = 0;
  int start_errors_[2] = {};  // Of each guess of where a line starts.
  bool is_rising_ = true;
  bool is_placed_ = false;  // The value has changed on this line, so `place_` is known.
  bool is_new_line_ = false;
  bool turns_at_gaps_ = false;

  BitModel hits_[2][4][4][kNearnesses];
  NumberModel misses_[2][2];
  NumberModel starts_;
};

}  // namespace

void code_sweep(Stream& stream, Column& values, const int32_t* ticks) {
  values[0] = stream.sint(values[0]);
  code_with_rare_events(stream, values.size(), [&](auto& coder, auto& surprises) {
    SweepModel model(values[0]);
    int64_t* const own = values.data();
    int32_t coming = ticks_between(ticks[0], ticks[1]);
    for (size_t row = 1, last = values.size() - 1; row <= last; ++row) {
      const int32_t passed = coming;
      coming = ticks_between(ticks[row], ticks[std::min(row + 1, last)]);
      own[row] = model.code(coder, surprises, own[row], passed, coming);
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
    const int sign = is_long(passed) ? 0 : change ? (change > 0 ? 1 : -1) : direction;
    changes += change != 0;
    gaps += is_long(passed);
    leaps += !is_long(passed) && magnitude(change) > (passed ? kMostSteps : 0);
    reversals += sign * direction < 0;
    direction = sign;
  }
  if (16 * leaps >= changes || 5 * reversals >= changes) return false;
  // Where few pulses are kept, every step is long. Then only a clear gain tells the mirror's fields from others.
  const bool is_thinned = 4 * gaps > count;
  Column stretch(values.begin() + first, values.begin() + first + count);
  Stream swept;
  Stream plain;
  code_sweep(swept, stretch, ticks + first);
  code_column(plain, stretch, count);
  if (is_thinned) return 5 * swept.written().size() < 4 * plain.written().size();
  // Over a long column its models have more time to learn. Few changes are quicker as runs.
  constexpr size_t kLearningBytes = 24;
  const size_t allowance = 4 * count < values.size() ? std::min(kLearningBytes + changes / 64, changes / 2) : 0;
  return swept.written().size() < plain.written().size() + allowance;
}

}  // namespace sgpc
